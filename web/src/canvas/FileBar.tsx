import { useEffect, useState } from "react";
import { address, post, visible } from "../data/api";
import { go } from "../data/route";
import { useAction } from "../data/useAction";
import { count } from "../data/words";
import { Notice } from "../parts/Notice";
import { lastFile, NO_FILE, type Draft, type Origin } from "./useDraft";

export const FILE_BOX = "file";
const USUAL_FILE = "workflow.json";

/** Everything that takes a drawing in or out. */
export function FileBar({ draft, isSound }: { draft: Draft; isSound: boolean }) {
  const { text, origin } = draft;
  const [path, setPath] = useState(lastFile() || USUAL_FILE);
  const [known, setKnown] = useState<string[]>([]);
  const action = useAction();
  const mayDiscard = () => !draft.isUnsaved || confirm("Discard the edits that are not saved?");

  // The list only suggests names, and a refusal here is shown by the next request.
  useEffect(() => void post<string[]>("web/canvas/files").then(setKnown, () => {}), [origin]);
  useEffect(() => {
    if (lastFile() && !origin.path && !draft.isUnsaved) action.run(open);
  }, []);

  async function open() {
    const file = await post<Origin>(address("web/canvas/open", { path }));
    if (mayDiscard()) draft.open(file);
  }

  async function save() {
    const version = path === origin.path ? origin.version : "";
    draft.saved(await post<Origin>("web/canvas/save", { text, path, version }));
    return `Saved ${path}.`;
  }

  function startAfresh() {
    if (!mayDiscard()) return;
    draft.open(NO_FILE);
    setPath(USUAL_FILE);
  }

  /** A change and Claude Code's files belong to the drawing's file, so it is saved before they are made. */
  async function fromFile<T>(verb: string): Promise<T> {
    const file = await (origin.path
      ? post<Origin>("web/canvas/save", { ...origin, text })
      : post<Origin>("web/canvas/save-new", { text, path }));
    draft.saved(file);
    setPath(file.path);
    return post<T>(address(`web/canvas/${verb}`, { path: file.path }));
  }

  async function writeClaudeFiles() {
    const { written, removed, kept } = await fromFile<Record<string, string[]>>("claude");
    const done = [`Wrote ${count(written.length, "file")} in .claude/.`];
    if (removed.length) done.push(`Removed those of nodes that are gone: ${removed.join(", ")}.`);
    if (!kept.length) return done.join(" ");
    done.push(`Kept these, which are yours, were edited or are another plan's: ${kept.join(", ")}.`);
    throw new Error(visible(`${done.join(" ")} Give their nodes other ids, or move the files away.`));
  }

  async function run() {
    const { change } = await fromFile<{ change: string }>("import");
    go({ change, view: "approval" });
  }

  const exports: Record<string, () => Promise<string | void>> = {
    "Download JSON": async () => download(USUAL_FILE, text),
    "Download Markdown": async () =>
      download("WORKFLOW.md", (await post<Origin>("web/canvas/markdown", { text })).text),
    "Write Claude Code files": writeClaudeFiles,
  };

  return (
    <>
      <div className="bar">
        <h1>Canvas</h1>
        <input
          className="code"
          id={FILE_BOX}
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
        <button onClick={startAfresh}>New</button>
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
