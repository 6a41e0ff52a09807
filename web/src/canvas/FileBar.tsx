import { useEffect, useState } from "react";
import { address, post } from "../data/api";
import { go } from "../data/route";
import { useAction } from "../data/useAction";
import { count } from "../data/words";
import { Notice } from "../parts/Notice";
import { NO_FILE, type Draft, type Origin } from "./useDraft";

/** Everything that takes a drawing in or out. */
export function FileBar({ draft, isSound }: { draft: Draft; isSound: boolean }) {
  const { text, origin } = draft;
  const [path, setPath] = useState(origin.path || "workflow.json");
  const [known, setKnown] = useState<string[]>([]);
  const action = useAction();
  const mayDiscard = () => !draft.isUnsaved || confirm("Discard the edits that are not saved?");

  // The list only suggests names, and a refusal here is shown by the next request.
  useEffect(() => void post<string[]>("web/canvas/files").then(setKnown, () => {}), [origin]);

  async function open() {
    const file = await post<Origin>(address("web/canvas/open", { path }));
    if (mayDiscard()) draft.open(file);
  }

  async function save() {
    const version = path === origin.path ? origin.version : "";
    draft.saved(await post<Origin>("web/canvas/save", { text, path, version }));
    return `Saved ${path}.`;
  }

  async function run() {
    const { change } = await post<{ change: string }>("web/canvas/import", { text });
    go({ change, view: "approval" });
  }

  const exports: Record<string, () => Promise<string | void>> = {
    "Download JSON": async () => download("workflow.json", text),
    "Download Markdown": async () =>
      download("WORKFLOW.md", (await post<Origin>("web/canvas/markdown", { text })).text),
    "Write Claude Code files": async () => {
      const { written, kept } = await post<{ written: string[]; kept: string[] }>("web/canvas/claude", { text });
      const yours = kept.length ? ` Kept, as they are yours or were edited: ${kept.join(", ")}` : "";
      return `Wrote ${count(written.length, "file")} in .claude/.${yours}`;
    },
  };

  return (
    <>
      <div className="bar">
        <h1>Canvas</h1>
        <input
          className="code"
          aria-label="File"
          list="files"
          value={path}
          onChange={(event) => setPath(event.target.value)}
        />
        <datalist id="files">
          {known.map((file) => (
            <option key={file}>{file}</option>
          ))}
        </datalist>
        <button onClick={() => action.run(open)}>Open</button>
        <button onClick={() => action.run(save)}>Save</button>
        <button onClick={() => mayDiscard() && draft.open(NO_FILE)}>New</button>
        <span className="muted grow">{draft.isUnsaved && "not saved"}</span>
        <button popoverTarget="exports">Export</button>
        <div id="exports" className="menu" popover="auto">
          <h2>Export</h2>
          {Object.entries(exports).map(([label, work]) => (
            <button key={label} popoverTarget="exports" popoverTargetAction="hide" onClick={() => action.run(work)}>
              {label}
            </button>
          ))}
        </div>
        <button className="primary" disabled={!isSound || action.busy} onClick={() => action.run(run)}>
          Run
        </button>
      </div>
      <Notice {...action} />
    </>
  );
}

function download(name: string, text: string) {
  const href = URL.createObjectURL(new Blob([text]));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  URL.revokeObjectURL(href);
}
