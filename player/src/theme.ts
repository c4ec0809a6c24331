import { computed, effect, signal } from "@preact/signals";

const system = matchMedia("(prefers-color-scheme: dark)");
const systemDark = signal(system.matches);
system.addEventListener("change", () => (systemDark.value = system.matches));

const chosen = signal(localStorage.getItem("theme"));

export const dark = computed(() => (chosen.value ? chosen.value === "dark" : systemDark.value));

effect(() => void (document.documentElement.style.colorScheme = dark.value ? "dark" : "light"));

export function toggleTheme() {
  chosen.value = dark.value ? "light" : "dark";
  localStorage.setItem("theme", chosen.value);
}
