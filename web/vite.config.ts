import { defineConfig } from "vite";

export default defineConfig({
  // The token is the first part of the page's path, and only relative addresses keep it.
  base: "./",
  build: {
    // The wheel carries these packages, so it carries their licences.
    license: { fileName: "licenses.md" },
    // Older targets would have light-dark() rewritten, which breaks the graph library's own use of it.
    cssTarget: ["chrome123", "firefox120", "safari17.5"],
    chunkSizeWarningLimit: 700,
    // "use client" in the graph library means something only to a server that renders React.
    rolldownOptions: { checks: { moduleLevelDirective: false } },
  },
});
