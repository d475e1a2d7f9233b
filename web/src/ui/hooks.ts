import { useEffect, useState, useSyncExternalStore } from "react";

/** `value`, once it has stayed the same for `delay` milliseconds. */
export function useSettled<T>(value: T, delay: number, initial = value): T {
  const [settled, setSettled] = useState(initial);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), delay);
    return () => clearTimeout(timer);
  }, [value, delay]);
  return settled;
}

function subscribeTo(event: string) {
  return (changed: () => void) => {
    addEventListener(event, changed);
    return () => removeEventListener(event, changed);
  };
}
const onResize = subscribeTo("resize");
const onVisibility = subscribeTo("visibilitychange");

/** Too narrow for panes side by side. The style sheets use the same width. */
export const isNarrow = () => innerWidth <= 860;
export const useIsNarrow = () => useSyncExternalStore(onResize, isNarrow);
export const useIsVisible = () => useSyncExternalStore(onVisibility, () => !document.hidden);

/** Changes at midnight. */
export const useToday = () => useSyncExternalStore(everyMinute, () => new Date().toDateString());

function everyMinute(tick: () => void) {
  const timer = setInterval(tick, 60_000);
  return () => clearInterval(timer);
}
