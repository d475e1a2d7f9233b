import { useRef } from "react";

/** Gives a handler that does nothing while the promise of its last call is pending. */
export function useOnce<Given extends unknown[]>(action: (...given: Given) => unknown) {
  const isBusy = useRef(false);
  return async (...given: Given) => {
    if (isBusy.current) return;
    isBusy.current = true;
    try {
      await action(...given);
    } finally {
      isBusy.current = false;
    }
  };
}
