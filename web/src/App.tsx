import { useEffect } from "react";
import { Board } from "./board/Board";
import { CanvasPage } from "./canvas/CanvasPage";
import { useDraft } from "./canvas/useDraft";
import { ChangePage } from "./change/ChangePage";
import { LOST } from "./data/api";
import { useLive } from "./data/live";
import { href, useRoute } from "./data/route";
import { Notice } from "./parts/Notice";
import { SpecsPage } from "./specs/SpecsPage";

const TO_KEEP = "To keep this drawing, first choose Export, then Download JSON.";

export function App() {
  const route = useRoute();
  const { view, change } = route;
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
      {!connected && <Notice error={view === "canvas" && draft.isUnsaved ? `${LOST} ${TO_KEEP}` : LOST} />}
      {view === "canvas" ? (
        <CanvasPage draft={draft} />
      ) : view === "specs" ? (
        <SpecsPage state={state} />
      ) : !state ? null : !change ? (
        <Board state={state} />
      ) : (
        <ChangePage key={change} {...route} change={change} row={row} events={events[change] ?? []} />
      )}
    </>
  );
}
