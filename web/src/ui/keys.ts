import type { KeyboardEvent } from "react";

/** The key belongs to an input method. Safari ends a composition before its Enter, and marks it with 229. */
export const isComposing = (event: KeyboardEvent) => event.nativeEvent.isComposing || event.keyCode === 229;

/** Moves the focus among the elements that match `selector`, by arrow keys, Home and End, and gives the one. */
export function moveFocus(event: KeyboardEvent<HTMLElement>, selector: string, isRow = false) {
  const all = [...event.currentTarget.querySelectorAll<HTMLElement>(selector)];
  const at = all.indexOf(event.target as HTMLElement);
  const [back, on] = isRow ? ["ArrowLeft", "ArrowRight"] : ["ArrowUp", "ArrowDown"];
  const to = { [back]: at - 1, [on]: (at + 1) % all.length, Home: 0, End: -1 }[event.key];
  if (at < 0 || to === undefined) return;
  event.preventDefault();
  all.at(to)?.focus();
  return all.at(to);
}

export const hasKeyboard = () => !matchMedia("(pointer: coarse)").matches;
