export function Moved({ onRead }: { onRead: () => void }) {
  return (
    <p className="notice stale" role="status">
      ↻ This changed while you were reading. <button onClick={onRead}>Use the new version</button>
    </p>
  );
}
