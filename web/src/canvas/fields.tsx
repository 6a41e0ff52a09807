// An emptied field gives `undefined`, which leaves its key out of the file.

import { useId } from "react";

interface Props<T> {
  label: string;
  value?: T;
  onChange: (value?: T) => void;
}

export function TextField({ label, value, onChange, code }: Props<string> & { code?: boolean }) {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      <textarea
        id={id}
        rows={1}
        className={code ? "code" : undefined}
        spellCheck={!code}
        value={value ?? ""}
        onChange={(event) => onChange(event.target.value || undefined)}
      />
    </div>
  );
}

export function NumberField({ label, value, onChange }: Props<number>) {
  const whole = (typed: number) => (Number.isSafeInteger(typed) ? typed : undefined);
  return (
    <label className="field">
      <span>{label}</span>
      <input type="number" value={value ?? ""} onChange={(event) => onChange(whole(event.target.valueAsNumber))} />
    </label>
  );
}

export function ChoiceField({ label, value, onChange, choices }: Props<string> & { choices: string[] }) {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      <select id={id} value={value ?? ""} onChange={(event) => onChange(event.target.value || undefined)}>
        <option value="">(default)</option>
        {[...new Set([...choices, value])].filter(Boolean).map((choice) => (
          <option key={choice}>{choice}</option>
        ))}
      </select>
    </div>
  );
}

export function ListField({ label, value = [], onChange }: Props<string[]>) {
  const set = (items: string[]) => onChange(items.length ? items : undefined);
  return (
    <div className="field">
      <span>{label}s</span>
      {value.map((item, index) => (
        <div key={index} className="spread">
          <textarea
            rows={1}
            aria-label={`${label} ${index + 1}`}
            value={item}
            onChange={(event) => set(value.with(index, event.target.value))}
          />
          <Remove what={`${label.toLowerCase()} ${index + 1}`} onClick={() => set(value.toSpliced(index, 1))} />
        </div>
      ))}
      <button className="quiet" onClick={() => set([...value, ""])}>
        + Add {label.toLowerCase()}
      </button>
    </div>
  );
}

export function Remove({ what, onClick }: { what: string; onClick: () => void }) {
  return (
    <button className="quiet" aria-label={`Remove ${what}`} title={`Remove ${what}`} onClick={onClick}>
      ✕
    </button>
  );
}
