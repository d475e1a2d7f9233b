import { useRef } from "react";

/**
 * Makes one gesture act once. The handler does nothing while the promise of its last call is pending. The rest
 * of a double click, or of a held Enter, is dropped wherever it lands, even on a row that slid under the pointer.
 */
export function useOnce<Given extends unknown[]>(action: (...given: Given) => unknown) {
  const isBusy = useRef(false);
  return async (...given: Given) => {
    dropRestOfGesture();
    if (isBusy.current) return;
    isBusy.current = true;
    try {
      await action(...given);
    } finally {
      isBusy.current = false;
    }
  };
}

/** The browser counts the clicks of a series in `detail` by their place and time, whatever lies under them. */
function dropRestOfGesture() {
  const gesture = new AbortController();
  function filter(event: MouseEvent | KeyboardEvent) {
    const isRest = "key" in event ? event.repeat && event.key === "Enter" : event.detail > 1;
    if (!isRest) return gesture.abort();
    event.preventDefault();
    event.stopPropagation();
  }
  for (const type of ["mousedown", "click", "dblclick", "keydown"] as const)
    addEventListener(type, filter, { capture: true, signal: gesture.signal });
}
