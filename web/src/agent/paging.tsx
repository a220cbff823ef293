import { useParam } from "../api/hooks";

/** Cuts the page that the URL names from a list of agents, and gives the buttons that move through it. */
export function useAgentPage<Item>(all: Item[], size: number) {
  const [cursor, setCursor] = useParam("cursor");
  const start = Math.max(0, Math.min(Number(cursor) || 0, all.length - 1));
  const end = Math.min(start + size, all.length);
  const pager = (start > 0 || end < all.length) && (
    <div className="row pager">
      <small>
        Agents {(start + 1).toLocaleString()} to {end.toLocaleString()} of {all.length.toLocaleString()}
      </small>
      <button className="button" disabled={start === 0} onClick={() => setCursor(start > size ? String(start - size) : null)}>
        Previous
      </button>
      <button className="button" disabled={end === all.length} onClick={() => setCursor(String(end))}>
        Next
      </button>
    </div>
  );
  return [all.slice(start, end), pager] as const;
}
