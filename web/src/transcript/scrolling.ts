import { useCallback, useLayoutEffect, useRef, useState } from "react";
import { markWords } from "./target";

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

  const reveal = useCallback((position: number, words: string[]) => {
    const element = content.current!.querySelector(`[data-position="${position}"]`);
    follows.current = false;
    if (!element) return;
    element.scrollIntoView({ block: "center" });
    // An item can be taller than the screen.
    const word = markWords(element, words)?.getBoundingClientRect();
    const box = scroller.current!.getBoundingClientRect();
    if (word?.height) scroller.current!.scrollTop += word.top - (box.top + box.bottom) / 2;
    element.animate(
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
