/** Why a run left a change where it is. For a pull request, that is its address. */
export function Reason({ text }: { text: string }) {
  return (
    <p className="reason">
      {/^https?:\/\/\S+$/.test(text) ? (
        <a href={text} target="_blank" rel="noreferrer">
          {text}
        </a>
      ) : (
        text
      )}
    </p>
  );
}
