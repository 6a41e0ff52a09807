import { useMemo } from "react";
import { href } from "../data/route";
import type { Rendered } from "../data/types";

const ELSEWHERE = /^([a-z][a-z0-9+.-]*:|\/\/)/i;

export function Documents({ change, documents, open }: { change: string; documents: Rendered[]; open?: boolean }) {
  return documents.map((each) => (
    <details key={each.name} className="document" open={open}>
      <summary>{each.name}</summary>
      <Prose change={change} {...each} />
    </details>
  ));
}

/** flow renders `html` with raw HTML and images turned off, and the page's policy would refuse any script. */
function Prose({ change, name, html }: Rendered & { change: string }) {
  const linked = useMemo(() => ({ __html: withLinks(change, name, html) }), [change, name, html]);
  return <div className="prose" dangerouslySetInnerHTML={linked} />;
}

/** A link to a file leads to the Files view, and a link to another site opens a new tab. */
function withLinks(change: string, name: string, html: string): string {
  const { body } = new DOMParser().parseFromString(html, "text/html");
  const folder = name.split("#")[0].replace(/[^/]*$/, "");
  for (const link of body.querySelectorAll("a")) {
    const written = link.getAttribute("href") ?? "";
    const path = written.split(/[#?]/)[0];
    if (ELSEWHERE.test(written)) Object.assign(link, { target: "_blank", rel: "noreferrer" });
    else if (!path) link.replaceWith(...link.childNodes);
    else
      link.setAttribute("href", href({ change, view: "files", file: (path[0] === "/" ? "" : folder) + decoded(path) }));
  }
  return body.innerHTML;
}

/** Unlike `decodeURIComponent`, this takes escapes that are not UTF-8. */
function decoded(path: string): string {
  return new URLSearchParams(`path=${path.replace(/[&+]/g, encodeURIComponent)}`).get("path")!;
}
