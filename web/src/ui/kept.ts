import { useState } from "react";

const PREFIX = "antiphon.place.";

/** The user's place in the app is kept for each of the browser's tabs, and outlives a reload. */
export function readKept<Value>(name: string): Value | undefined {
  const text = sessionStorage.getItem(PREFIX + name);
  return text === null ? undefined : (JSON.parse(text) as Value);
}

export function keep(name: string, value: unknown) {
  sessionStorage.setItem(PREFIX + name, JSON.stringify(value));
}

export function forgetKept() {
  for (const key of Object.keys(sessionStorage)) if (key.startsWith(PREFIX)) sessionStorage.removeItem(key);
}

/** As `useState`, for JSON that is kept. `name` must stay the same for as long as the component is mounted. */
export function useKept<Value>(name: string, initial: Value) {
  const [value, setValue] = useState(() => readKept<Value>(name) ?? initial);
  function change(next: Value) {
    keep(name, next);
    setValue(next);
  }
  return [value, change] as const;
}
