import { useEffect } from "react";

const FOCUSABLE = ":is(a[href], button, input, select, textarea):not(:disabled, [hidden], [tabindex='-1'])";

/** A focused control in a list's row or a tab's panel, and what lay around it. */
interface Place {
  control: Element;
  /** The row's `data-key`, by which it is found again if it has only moved. */
  key: string | undefined;
  indexInRow: number;
  /** Its row, the rows on either side, and then all that holds them, from the inside out. */
  around: (Element | null)[];
}

/**
 * A browser drops the focus when its element is removed, which sends a keyboard's user back to the top of the
 * page. This follows a row that moved, and otherwise goes to the nearest one that is left.
 */
export function useFocusKeeper() {
  useEffect(() => {
    // A dialog has a place of its own, so that the one under it is still known when it closes.
    const places = new WeakMap<Element, Place | null>();
    const layerOf = (element: Element) => element.closest("dialog") ?? document.body;
    const listening = new AbortController();
    const on = (type: string, placeIn: (target: Element) => Place | null) =>
      document.body.addEventListener(
        type,
        ({ target }) => target instanceof Element && places.set(layerOf(target), placeIn(target)),
        listening,
      );
    on("focusin", placeOf);
    on("pointerdown", (target) => (target.closest(FOCUSABLE) ? placeOf(target.closest(FOCUSABLE)!) : null));

    const observer = new MutationObserver(() => {
      if (document.activeElement !== document.body) return;
      const layer = [...document.querySelectorAll("dialog[open]")].at(-1) ?? document.body;
      const place = places.get(layer);
      if (!place || place.control.isConnected) return;
      places.delete(layer);
      successorOf(place)?.focus({ preventScroll: true });
    });
    observer.observe(document.body, { childList: true, subtree: true });
    return () => {
      listening.abort();
      observer.disconnect();
    };
  }, []);
}

const controlsIn = (element: Element) => [...element.querySelectorAll<HTMLElement>(FOCUSABLE)];

function placeOf(control: Element): Place | null {
  const row = control.closest<HTMLElement>("li, [role=tabpanel]");
  if (!row) return null;
  const around = [row, row.nextElementSibling, row.previousElementSibling];
  for (let holder = row.parentElement; holder; holder = holder.parentElement) around.push(holder);
  return {
    control,
    key: row.dataset.key,
    indexInRow: controlsIn(row).indexOf(control as HTMLElement),
    around,
  };
}

function successorOf({ key, indexInRow, around }: Place): HTMLElement | undefined {
  const moved = key && document.querySelector(`li[data-key="${CSS.escape(key)}"]`);
  if (moved) return controlsIn(moved)[indexInRow] ?? controlsIn(moved)[0];
  for (const element of around) {
    const control = element?.isConnected && controlsIn(element).find((each) => each.checkVisibility());
    if (control) return control;
  }
}
