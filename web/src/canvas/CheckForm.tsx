import { NumberField, Remove, TextField } from "./fields";
import type { Check } from "./workflow";

interface Props {
  number: number;
  check: Check;
  onChange: (check: Check) => void;
  onRemove: () => void;
}

export function CheckForm({ number, check, onChange, onRemove }: Props) {
  const set = (fields: Check) => onChange({ ...check, ...fields });
  const expect = check.expect ?? {};
  const setExpected = (fields: Check["expect"]) => set({ expect: { ...expect, ...fields } });
  return (
    <fieldset>
      <legend>
        Acceptance check {number} <Remove what={`check ${number}`} onClick={onRemove} />
      </legend>
      <TextField code label="Command" value={check.command} onChange={(command) => set({ command })} />
      <details>
        <summary>What is expected, and where it runs</summary>
        <TextField label="Description" value={check.description} onChange={(description) => set({ description })} />
        <div className="pair">
          <NumberField label="Exit code" value={expect.exitCode} onChange={(exitCode) => setExpected({ exitCode })} />
          <NumberField
            label="Timeout in seconds"
            value={check.timeoutSeconds}
            onChange={(timeoutSeconds) => set({ timeoutSeconds })}
          />
        </div>
        <TextField
          code
          label="Output matches"
          value={expect.stdoutMatches}
          onChange={(stdoutMatches) => setExpected({ stdoutMatches })}
        />
        <TextField
          code
          label="Output does not match"
          value={expect.stdoutNotMatches}
          onChange={(stdoutNotMatches) => setExpected({ stdoutNotMatches })}
        />
        <TextField
          code
          label="Error output matches"
          value={expect.stderrMatches}
          onChange={(stderrMatches) => setExpected({ stderrMatches })}
        />
        <TextField code label="Folder" value={check.cwd} onChange={(cwd) => set({ cwd })} />
      </details>
    </fieldset>
  );
}
