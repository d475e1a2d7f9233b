/** The chat can leave for a window of its own. The server keeps the two in step; this passes on the rest. */
import { useEffect } from "react";
import { navigate } from "wouter/use-browser-location";
import { useLayout, useSession } from "../state/context";
import type { Session } from "../state/session";

const NAME = "antiphon-chat";

type Message = { path: string } | { highlightedRunId: string | null };

export const isOwnWindow = () => window.name === NAME && window.opener !== null;

export function undock({ layout, toasts }: Session) {
  const chatWindow = open(location.pathname, NAME, "popup,width=520,height=800");
  if (chatWindow)
    layout.setState(({ workspaceTab }) => ({ chatWindow, workspaceTab: workspaceTab ?? "Runs" }));
  else toasts.show({ title: "The browser blocked the window. Allow pop-ups for this site.", isError: true });
}

export function useWindows(conversationId: string | null) {
  const { layout } = useSession();
  const chatWindow = useLayout((state) => state.chatWindow);
  const other = isOwnWindow() ? (window.opener as Window) : chatWindow;

  useEffect(() => {
    if (!chatWindow) return;
    // No event tells an opener that its window has closed.
    const timer = setInterval(() => chatWindow.closed && layout.setState({ chatWindow: null }), 250);
    return () => clearInterval(timer);
  }, [chatWindow, layout]);

  useEffect(() => other?.postMessage({ path: location.pathname }), [other, conversationId]);

  useEffect(() => {
    if (!other) return;
    let received: string | null | undefined;
    function onMessage({ source, origin, data }: MessageEvent<Message>) {
      if (source !== other || origin !== location.origin) return;
      if ("highlightedRunId" in data)
        layout.setState({ highlightedRunId: (received = data.highlightedRunId) });
      else if (data.path !== location.pathname) navigate(data.path);
    }
    addEventListener("message", onMessage);
    const unsubscribe = layout.subscribe(({ highlightedRunId }, before) => {
      if (![before.highlightedRunId, received].includes(highlightedRunId))
        other.postMessage({ highlightedRunId });
      received = undefined;
    });
    return () => {
      removeEventListener("message", onMessage);
      unsubscribe();
    };
  }, [other, layout]);
}
