const PRESSABLE = "button, a[href], summary";

/**
 * Makes a double click, a double tap or a held Enter press only once. The rest of the gesture is dropped wherever it
 * lands, because the first press often puts something else there: the next row, a dialog's button or the message box.
 */
export function dropRepeatedPresses() {
  let hasPressed = false;
  for (const type of ["mousedown", "click", "dblclick"] as const)
    listen(type, (event) => {
      // The browser counts the clicks of a series in `detail` by their place and time, whatever lies under them.
      if (event.detail > 1) return hasPressed;
      if (event.detail === 1) hasPressed = (event.target as Element).closest(PRESSABLE) !== null;
      return false;
    });

  let firstEnter: KeyboardEvent | undefined;
  listen("keydown", (event) => {
    if (event.key !== "Enter") return false;
    if (!event.repeat) firstEnter = event;
    const brokeLine = firstEnter?.target instanceof HTMLTextAreaElement && !firstEnter.defaultPrevented;
    return event.repeat && !brokeLine;
  });
}

function listen<Type extends keyof WindowEventMap>(
  type: Type,
  shouldDrop: (event: WindowEventMap[Type]) => boolean,
) {
  function filter(event: WindowEventMap[Type]) {
    if (!shouldDrop(event)) return;
    event.preventDefault();
    event.stopPropagation();
  }
  addEventListener(type, filter, { capture: true });
}
