/**
 * Mends what GraphiQL has no options for. Its editors lack names and a tab stop for scrolling. Its tabs hold buttons,
 * which the role `tab` hides from screen readers, so they become a plain list. Gives a function that stops watching.
 */
export function keepAccessible(root: HTMLElement) {
  function mend() {
    for (const editor of root.querySelectorAll("textarea:not([aria-label])")) {
      editor.ariaLabel = editor.closest("section[aria-label]")?.ariaLabel ?? "Editor";
    }
    for (const tab of root.querySelectorAll(".graphiql-tab[aria-selected]")) {
      tab.ariaCurrent = tab.ariaSelected;
      tab.ariaSelected = null;
    }
    for (const pane of root.querySelectorAll<HTMLElement>(".CodeMirror-scroll")) pane.tabIndex = 0;
    for (const part of root.querySelectorAll("[role=tab], [role=tablist], [role=tabpanel]")) part.role = null;
  }
  const observer = new MutationObserver(mend);
  observer.observe(root, { subtree: true, childList: true, attributeFilter: ["aria-selected"] });
  mend();
  return () => observer.disconnect();
}
