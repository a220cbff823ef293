/** Text that was typed and not yet sent, by page and field. It lasts until the tab is closed or reloaded. */
const drafts = new Map<string, string>();

export function draftOf(name: string) {
  const key = `${location.pathname} ${name}`;
  return { text: drafts.get(key), keep: (text: string) => void drafts.set(key, text) };
}
