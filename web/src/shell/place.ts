import { useEffect } from "react";
import { useSession } from "../state/context";
import type { Layout } from "../state/layout";
import type { Session } from "../state/session";
import { isNarrow } from "../ui/hooks";
import { keep, readKept } from "../ui/kept";
import { isOwnWindow } from "./windows";

type Panes = Pick<Layout, "isSidebarOpen" | "workspaceTab">;

const CLOSED: Panes = { isSidebarOpen: false, workspaceTab: null };

/** Opens the panes that were open before a reload. On a phone they would hide what a link leads to. */
export function restorePanes({ layout }: Session) {
  const kept = readKept<{ panes: Panes; path: string }>("panes");
  // The undocked window starts with a copy of what its opener kept.
  if (kept && !isOwnWindow() && (!isNarrow() || kept.path === location.pathname)) layout.setState(kept.panes);
}

/** Keeps the open panes for a reload. On a phone, whatever was opened last is all that shows. */
export function usePanes() {
  const { layout } = useSession();
  useEffect(() => {
    const unsubscribe = layout.subscribe(({ isSidebarOpen, workspaceTab }, before) => {
      if (isSidebarOpen === before.isSidebarOpen && workspaceTab === before.workspaceTab) return;
      keep("panes", { panes: { isSidebarOpen, workspaceTab }, path: location.pathname });
      if (isNarrow() && isSidebarOpen && workspaceTab)
        layout.setState(before.isSidebarOpen ? { isSidebarOpen: false } : { workspaceTab: null });
    });
    const listening = new AbortController();
    // The router raises `pushState` for each link that is followed.
    for (const event of ["pushState", "popstate"])
      addEventListener(event, () => isNarrow() && layout.setState(CLOSED), listening);
    return () => {
      unsubscribe();
      listening.abort();
    };
  }, [layout]);
}
