import { useState } from "react";
import { address, post, visible } from "../data/api";
import type { Done, Question, TargetDetail } from "../data/types";
import type { Action } from "../data/useAction";
import { useHeld } from "../data/useHeld";
import { Moved } from "./Moved";

/** A target's question, or the ways to accept it. Either is sent with the seal of what was on show. */
export function Decision({ change, latest, action }: { change: string; latest: TargetDetail; action: Action }) {
  const { held, hasMoved, showLatest, release } = useHeld(latest);
  const send = (verb: string, choice: object) =>
    action.run(async () => {
      const path = address(`web/${verb}`, { change, target: held.id });
      const { message } = await post<Done>(path, { seal: held.seal, ...choice });
      release();
      return message;
    });

  return (
    <fieldset className="decision" disabled={action.busy}>
      <legend>Your decision</legend>
      {hasMoved && !action.busy && <Moved onRead={showLatest} />}
      {held.question && (
        <QuestionForm
          key={held.question.text}
          question={held.question}
          onAnswer={(answer) => send("answer", { answer })}
        />
      )}
      <div className="buttons">
        {held.offers.map(({ label, candidate }) => (
          <button key={label} onClick={() => send("accept", { candidate })}>
            {label}
          </button>
        ))}
      </div>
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
