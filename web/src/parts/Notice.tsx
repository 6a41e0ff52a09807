import { visible } from "../data/api";

export function Notice({ error, message }: { error?: string; message?: string }) {
  if (error)
    return (
      <p className="notice invalid" role="alert">
        ✗ {error}
      </p>
    );
  return message ? (
    <p className="notice fresh" role="status">
      {visible(message)}
    </p>
  ) : null;
}
