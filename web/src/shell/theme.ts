import { useSyncExternalStore } from "react";

const system = matchMedia("(prefers-color-scheme: dark)");
const changes = new EventTarget();

const systemTheme = () => (system.matches ? "dark" : "light");
const current = () => (localStorage.getItem("theme") as "light" | "dark" | null) ?? systemTheme();

function apply() {
  document.documentElement.dataset.theme = current();
  changes.dispatchEvent(new Event("change"));
}
system.addEventListener("change", apply);
apply();

/** Switches the theme. Choosing the system's own goes back to following it. */
export function toggleTheme() {
  const next = current() === "dark" ? "light" : "dark";
  if (next === systemTheme()) localStorage.removeItem("theme");
  else localStorage.setItem("theme", next);
  apply();
}

function subscribe(notify: () => void) {
  changes.addEventListener("change", notify);
  return () => changes.removeEventListener("change", notify);
}

export const useTheme = () => useSyncExternalStore(subscribe, current);
