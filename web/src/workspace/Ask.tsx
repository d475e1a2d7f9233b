import { MessageSquarePlus } from "lucide-react";
import { flushSync } from "react-dom";
import { newKey } from "../api/api";
import { AddToDraftDocument, type AttachmentInput } from "../generated/graphql";
import { useProjectId, useSession, useThread } from "../state/context";
import { useIsNarrow } from "../ui/hooks";

/** Adds something to the draft and sends nothing. From the empty chat, it starts a conversation. */
export function Ask({ about, input }: { about: string; input: AttachmentInput }) {
  const session = useSession();
  const { id } = useThread();
  const projectId = useProjectId();
  const isNarrow = useIsNarrow();

  async function ask() {
    const { agentId, chatWindow } = session.layout.getState();
    const to = id ? { conversationId: id } : { agentId, projectId };
    await session.draft(id).save();
    const payload = await session.act(AddToDraftDocument, {
      ...to,
      attachments: [input],
      clientKey: newKey(),
    });
    if (!payload?.conversation) return;
    if (!id) session.started.next(payload.conversation);
    if (isNarrow) flushSync(() => session.layout.setState({ workspaceTab: null }));
    (chatWindow ?? document.getElementById("message"))?.focus();
  }

  return (
    <button className="button quiet ask" aria-label={`Ask about ${about}`} onClick={ask}>
      <MessageSquarePlus /> Ask
    </button>
  );
}
