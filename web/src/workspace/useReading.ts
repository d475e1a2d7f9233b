import { backoff } from "antiphon-client";
import { useEffect, useEffectEvent, useState } from "react";
import { isPassing } from "../api/errors";

interface Reading<Value> {
  occasion: string;
  isDone: boolean;
  value?: Value;
  error?: unknown;
}

/**
 * Calls `read` now, and again whenever the JSON of `causes` changes. The last value stays meanwhile. One read
 * goes at a time and none is given up for a later one, so a slow server is neither swamped nor ignored.
 */
export function useReading<Value>(causes: unknown[], read: (held?: Value) => Promise<Value>) {
  const latest = JSON.stringify(causes);
  const [reading, setReading] = useState<Reading<Value>>({ occasion: latest, isDone: false });
  const { occasion, isDone, value, error } = reading;
  if (isDone && occasion !== latest) setReading({ ...reading, occasion: latest, isDone: false });
  const readNow = useEffectEvent(() => read(value));

  useEffect(() => {
    let isStopped = false;
    let timer: ReturnType<typeof setTimeout>;
    async function attempt(failures: number) {
      try {
        const value = await readNow();
        if (!isStopped) setReading({ occasion, isDone: true, value });
      } catch (error) {
        if (isStopped) return;
        setReading((held) => ({ ...held, isDone: !isPassing(error), error }));
        if (isPassing(error)) timer = setTimeout(() => void attempt(failures + 1), backoff(failures));
      }
    }
    void attempt(0);
    return () => {
      isStopped = true;
      clearTimeout(timer);
    };
  }, [occasion]);
  return { value, error };
}
