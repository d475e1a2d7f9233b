import type { Thread } from "antiphon-client";
import type { Session } from "../state/session";

/** Copies all that the agent said in a turn, which can begin before the loaded items. */
export async function copyReply({ toasts }: Session, thread: Thread, turnId: string) {
  const held = () => thread.store.getState();
  try {
    while (held().hasOlder && held().items.find(({ turn }) => turn)?.turn?.id === turnId)
      await thread.loadOlder(0);
  } catch (error) {
    return toasts.complain(error);
  }
  const texts = held().items.flatMap((item) =>
    item.__typename === "AgentMessage" && item.turn?.id === turnId ? item.text : [],
  );
  if (texts.length) await toasts.copy(texts.join("\n\n"), "Reply");
  else toasts.show({ title: "This reply has no text to copy." });
}
