import type { Exhibit, Rendered } from "../data/types";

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

/** flow renders these with raw HTML and images turned off, and the page's policy would refuse any script. */
export function Documents({ documents, open }: { documents: Rendered[]; open?: boolean }) {
  return documents.map(({ name, html }) => (
    <details key={name} className="document" open={open}>
      <summary>{name}</summary>
      <div className="prose" dangerouslySetInnerHTML={{ __html: html }} />
    </details>
  ));
}
