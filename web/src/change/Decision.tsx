import { useState } from "react";
import { address, post, visible } from "../data/api";
import type { Question, TargetDetail } from "../data/types";
import { useAction } from "../data/useAction";
import { useHeld } from "../data/useHeld";
import { Notice } from "../parts/Notice";
import { Moved } from "./Moved";

/** A target's question, or the ways to accept it. Either is sent with the seal of what was on show. */
export function Decision({ change, latest }: { change: string; latest: TargetDetail }) {
  const { held, hasMoved, showLatest } = useHeld(latest);
  const action = useAction();
  const send = (verb: string, choice: object) =>
    action.run(async () => {
      const path = address(`web/${verb}`, { change, target: held.id });
      return (await post<{ message: string }>(path, { seal: held.seal, ...choice })).message;
    });

  return (
    <fieldset className="decision" disabled={action.busy}>
      <legend>Your decision</legend>
      {hasMoved && <Moved onRead={showLatest} />}
      {held.question && <QuestionForm question={held.question} onAnswer={(answer) => send("answer", { answer })} />}
      <div className="buttons">
        {held.offers.map(({ label, candidate }) => (
          <button key={label} onClick={() => send("accept", { candidate })}>
            {label}
          </button>
        ))}
      </div>
      <Notice {...action} />
    </fieldset>
  );
}

function QuestionForm({ question, onAnswer }: { question: Question; onAnswer: (answer: string) => void }) {
  const [words, setWords] = useState("");
  const options = [...new Set([...question.options, question.recommendation])].filter(Boolean);
  return (
    <>
      <p>{question.text}</p>
      <div className="buttons">
        {options.map((option) => (
          <button key={option} onClick={() => onAnswer(option)}>
            {visible(option)}
            {option === question.recommendation && " (recommended)"}
          </button>
        ))}
      </div>
      {question.kind === "agent" && (
        <>
          <label className="field">
            <span>In your own words</span>
            <textarea value={words} onChange={(event) => setWords(event.target.value)} />
          </label>
          <button className="primary" disabled={!words.trim()} onClick={() => onAnswer(words)}>
            Answer
          </button>
        </>
      )}
    </>
  );
}
