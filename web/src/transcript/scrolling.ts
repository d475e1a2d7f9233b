import { useCallback, useEffect, useLayoutEffect, useRef, useState } from "react";
import { useSearchParams } from "wouter";
import { useSession, useThread, useThreadState } from "../state/context";

const NEAR_END = 40;

/** Keeps the end in view until the user scrolls up, and keeps their place when older items arrive. */
export function useScrolling(firstPosition: number | undefined) {
  const scroller = useRef<HTMLDivElement>(null);
  const content = useRef<HTMLDivElement>(null);
  const follows = useRef(true);
  const lastTop = useRef(0);
  const anchor = useRef<{ element: Element; top: number }>(null);
  const [isAtEnd, setAtEnd] = useState(true);

  const toEnd = useCallback(() => {
    const box = scroller.current!;
    follows.current = true;
    box.scrollTop = box.scrollHeight;
    lastTop.current = box.scrollTop;
  }, []);

  const reveal = useCallback((position: number) => {
    const element = content.current!.querySelector(`[data-position="${position}"]`);
    follows.current = false;
    element?.scrollIntoView({ block: "center" });
    element?.animate(
      { backgroundColor: ["var(--mark)", "transparent"] },
      { duration: 2500, easing: "ease-in" },
    );
  }, []);

  const offsetOf = (element: Element) =>
    element.getBoundingClientRect().top - content.current!.getBoundingClientRect().top;

  useLayoutEffect(() => {
    const box = scroller.current!;
    // Safari has no scroll anchoring, and no browser anchors at the very top, so it is done here for all.
    if (follows.current) toEnd();
    else if (anchor.current?.element.isConnected)
      box.scrollTop += offsetOf(anchor.current.element) - anchor.current.top;
    const element = content.current!.querySelector("[data-position]");
    anchor.current = element && { element, top: offsetOf(element) };
  }, [firstPosition, toEnd]);

  useLayoutEffect(() => {
    const box = scroller.current!;
    let size = "";
    function onScroll() {
      const distance = box.scrollHeight - box.scrollTop - box.clientHeight;
      // A change of the box's own size moves `scrollTop` too, and says nothing of what the user wants.
      const wasResized = size !== (size = `${box.clientWidth} ${box.clientHeight}`);
      if (distance < 2 || (box.scrollTop > lastTop.current && distance < NEAR_END)) follows.current = true;
      else if (box.scrollTop < lastTop.current && !wasResized) follows.current = false;
      lastTop.current = box.scrollTop;
      setAtEnd(follows.current);
    }
    const observer = new ResizeObserver(() => {
      onScroll(); // The user may have scrolled in this very frame.
      if (follows.current) toEnd();
    });
    observer.observe(box);
    observer.observe(content.current!);
    box.addEventListener("scroll", onScroll);
    return () => {
      observer.disconnect();
      box.removeEventListener("scroll", onScroll);
    };
  }, [toEnd]);

  return { scroller, content, isAtEnd, toEnd, reveal };
}

/** A search result links to `?at=POSITION`. Loads pages until that item is there, and reveals it. */
export function useSearchTarget(reveal: (position: number) => void) {
  const { toasts } = useSession();
  const thread = useThread();
  const [parameters, setParameters] = useSearchParams();
  const target = Number.parseInt(parameters.get("at") ?? "");
  const isLoaded = useThreadState((state) => state.isLoaded);
  const older = useThreadState((state) => state.older);

  useEffect(() => {
    if (!isLoaded || !(target >= 0)) return;
    if (older && older.position > target) {
      thread.loadOlder(target).catch(toasts.complain);
    } else {
      reveal(target);
      setParameters({}, { replace: true });
    }
  }, [thread, toasts, target, isLoaded, older, reveal, setParameters]);
}
