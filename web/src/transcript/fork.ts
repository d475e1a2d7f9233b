import { type Content, newKey } from "antiphon-client";
import { navigate } from "wouter/use-browser-location";
import type { Session } from "../state/session";
import { chatPath } from "../shell/paths";

/** Opens a copy of the conversation up to this turn. With `draft`, that takes the turn's place. */
export async function fork(session: Session, turnId: string, draft?: Content) {
  const payload = await session.attempt("forkConversation", {
    turnId,
    keepTurn: !draft,
    clientKey: newKey(),
  });
  if (!payload?.conversation) return;
  if (draft) session.draft(payload.conversation.id).putBack(draft);
  navigate(chatPath(payload.conversation.id));
  session.toasts.show({ title: "You are in a fork. The original is unchanged." });
}
