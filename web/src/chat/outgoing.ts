import { useEffect } from "react";
import { useStore } from "zustand";
import { useShallow } from "zustand/react/shallow";
import { useSession, useThread, useThreadState } from "../state/context";
import type { Outgoing } from "../state/outbox";
import type { ThreadState } from "../state/thread";

function hasArrived({ items, conversation }: ThreadState, { clientKey }: Outgoing): boolean {
  const matches = (other: object) => "clientKey" in other && other.clientKey === clientKey;
  return items.findLast(matches) !== undefined || (conversation?.queue.some(matches) ?? false);
}

/** The open conversation's messages that were sent from here, and that the server does not show yet. */
export function useOutgoing(): Outgoing[] {
  const { outbox } = useSession();
  const { id } = useThread();
  const { messages } = useStore(outbox.store);
  const mine = messages.filter(({ to }) => (to.conversationId ?? null) === id);
  const waiting = useThreadState(
    useShallow((state) => mine.filter((message) => !hasArrived(state, message))),
  );

  useEffect(() => {
    outbox.forget(
      (message) => message.state === "delivered" && mine.includes(message) && !waiting.includes(message),
    );
  });
  // By the time the user is back, its item could lie beyond the first page.
  useEffect(
    () => () => outbox.forget(({ state, to }) => state === "delivered" && to.conversationId === id),
    [outbox, id],
  );
  return waiting;
}
