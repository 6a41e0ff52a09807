import { address, visible } from "../data/api";
import { href } from "../data/route";
import type { Rendered, Subject } from "../data/types";
import { useFetched } from "../data/useFetched";
import { Documents } from "../parts/Documents";
import { Notice } from "../parts/Notice";

/** Every file in the change's folder, and the one that was chosen here or by a link in a document. */
export function FilesView({ subject, file }: { subject: Subject; file?: string }) {
  const change = subject.id;
  const { data, error } = useFetched<{ names: string[] }>(address("web/files", { change }), subject);
  return (
    <div className="scrolls">
      <div className="sheet">
        <Notice error={error} />
        <nav className="files" aria-label="Files">
          {data?.names.map((name) => (
            <a key={name} href={href({ change, view: "files", file: name })} aria-current={name === file || undefined}>
              {visible(name)}
            </a>
          ))}
        </nav>
        {file ? <ChosenFile subject={subject} name={file} /> : <p className="muted">Choose a file to read it.</p>}
      </div>
    </div>
  );
}

function ChosenFile({ subject, name }: { subject: Subject; name: string }) {
  const { data, error } = useFetched<Rendered>(address("web/file", { change: subject.id, name }), subject);
  return data ? <Documents change={subject.id} documents={[data]} open /> : <Notice error={error} />;
}
