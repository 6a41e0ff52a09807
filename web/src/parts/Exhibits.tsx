import type { Exhibit } from "../data/types";

const LINE_KINDS: Record<string, string> = { "+": "added", "-": "removed", "@": "muted" };

export function Exhibits({ exhibits }: { exhibits: Exhibit[] }) {
  return exhibits.map(({ title, text }) => {
    const isDiff = text.startsWith("--- ");
    return (
      <figure key={title}>
        <figcaption>{title}</figcaption>
        <pre className="diff">
          {text
            .split("\n")
            .slice(isDiff ? 2 : 0)
            .map((line, number) => (
              <div key={number} className={isDiff ? LINE_KINDS[line[0]] : undefined}>
                {line || " "}
              </div>
            ))}
        </pre>
      </figure>
    );
  });
}
