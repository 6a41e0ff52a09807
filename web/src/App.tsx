import { useEffect } from "react";
import { Board } from "./board/Board";
import { CanvasPage } from "./canvas/CanvasPage";
import { useDraft } from "./canvas/useDraft";
import { ChangePage } from "./change/ChangePage";
import { visible } from "./data/api";
import { useLive } from "./data/live";
import { href, useRoute } from "./data/route";
import { Notice } from "./parts/Notice";
import { SpecsPage } from "./specs/SpecsPage";

export function App() {
  const { view, change, target } = useRoute();
  const { state, events, connected } = useLive();
  // Held here, so that a drawing is still there after a visit to another page.
  const draft = useDraft();
  const row = state?.changes.find((each) => each.id === change);
  const project = state?.root.split("/").at(-1) ?? "";

  useEffect(() => {
    document.title = [change, project, "flow"].filter(Boolean).join(" · ");
  }, [change, project]);

  return (
    <>
      <header className="top">
        <strong>flow</strong>
        <nav aria-label="Pages">
          <a href={href({})} aria-current={view !== "canvas" && view !== "specs" ? "page" : undefined}>
            Changes
          </a>
          <a href={href({ view: "specs" })} aria-current={view === "specs" ? "page" : undefined}>
            Specs
          </a>
          <a href={href({ view: "canvas" })} aria-current={view === "canvas" ? "page" : undefined}>
            Canvas
          </a>
        </nav>
        {state && (
          <span className="muted place">
            {project} · {state.base}
          </span>
        )}
      </header>
      {!connected && <Notice error="flow does not answer, so this page may be out of date. Run: flow web" />}
      {view === "canvas" ? (
        <CanvasPage draft={draft} />
      ) : view === "specs" ? (
        <SpecsPage state={state} />
      ) : !state ? null : !change ? (
        <Board state={state} />
      ) : row ? (
        <ChangePage key={change} row={row} view={view ?? "graph"} target={target} events={events[change] ?? []} />
      ) : (
        <main className="empty">There is no change “{visible(change)}” yet.</main>
      )}
    </>
  );
}
