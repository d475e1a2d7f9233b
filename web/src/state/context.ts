import type { Thread, ThreadState } from "antiphon-client";
import { createContext, use } from "react";
import { useStore } from "zustand";
import type { Layout } from "./layout";
import type { Session } from "./session";

export const SessionContext = createContext<Session | null>(null);
export const ThreadContext = createContext<Thread | null>(null);
/** Items under it are those of a share, where nothing can be answered or opened. */
export const ReadOnlyContext = createContext(false);

export const useIsReadOnly = () => use(ReadOnlyContext);
export const useSession = () => use(SessionContext)!;
export const useThread = () => use(ThreadContext)!;

export function useLayout<T>(select: (layout: Layout) => T): T {
  return useStore(useSession().layout, select);
}

export function useThreadState<T>(select: (state: ThreadState) => T): T {
  return useStore(useThread().store, select);
}

/** The open conversation. It does not change while text streams. */
export const useConversation = () => useThreadState((state) => state.conversation);

/** Whether a turn is active in the open conversation. */
export const useIsBusy = () =>
  useThreadState(({ status }) => status === "RUNNING" || status === "AWAITING_INPUT");

/** Why the open conversation cannot be shown. */
export const useProblem = () =>
  useThreadState(({ error, isLoaded }) =>
    error && (!isLoaded || error.code === "NOT_FOUND") ? error.message : null,
  );

/** The open conversation's project, or else the one that the user chose. */
export function useProjectId(): string | null {
  const chosen = useLayout((layout) => layout.projectId);
  const own = useThreadState((state) => state.conversation?.project?.id ?? null);
  return own ?? chosen;
}
