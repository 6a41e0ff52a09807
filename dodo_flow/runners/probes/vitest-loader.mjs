// Hands vitest's main class, which the package does not export, to preload.cjs.
export async function load(url, context, next) {
  const loaded = await next(url, context);
  if (loaded.format !== "module" || !url.includes("/vitest/dist/")) return loaded;
  const source = Buffer.from(loaded.source).toString();
  if (!/^(class Vitest|var Vitest = class) \{/m.test(source)) return loaded;
  return { ...loaded, source: `${source}\n;globalThis[Symbol.for("flow.probe")]?.(Vitest);` };
}
