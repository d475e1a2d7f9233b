const KEY = "antiphon.theme";

export const savedTheme = () => localStorage.getItem(KEY) ?? "system";

export function applyTheme(theme = savedTheme()) {
  localStorage.setItem(KEY, theme);
  document.documentElement.dataset.theme = theme;
}
