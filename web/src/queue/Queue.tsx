import "./queue.css";
import { Pause, Play } from "lucide-react";
import { useState } from "react";
import { MoveQueuedDocument, PauseQueueDocument, ResumeQueueDocument } from "../generated/graphql";
import { useConversation, useSession } from "../state/context";
import type { Outgoing } from "../state/outbox";
import { Fold } from "../ui/Fold";
import { QueueRow } from "./QueueRow";

export function Queue({ outgoing }: { outgoing: Outgoing[] }) {
  const session = useSession();
  const conversation = useConversation();
  const [draggedId, setDraggedId] = useState<string | null>(null);
  if (!conversation) return null;
  const { id, queue, status, isQueuePaused } = conversation;
  const count = queue.length + outgoing.length;
  if (!count) return null;
  const isWaiting = isQueuePaused || status === "HELD";
  const move = (queuedMessageId: string, position: number) =>
    session.act(MoveQueuedDocument, { queuedMessageId, position });

  return (
    <section className="queue" aria-label="Queue">
      <Fold
        isOpenByDefault
        summary={
          <>
            <strong>{count} queued</strong>
            {isWaiting && (
              <span className="badge warning">{isQueuePaused ? "Paused" : "Held after a failure"}</span>
            )}
          </>
        }
      >
        <ol>
          {queue.map((message, position) => (
            <li
              key={message.id}
              draggable
              data-dragged={message.id === draggedId}
              onDragStart={() => setDraggedId(message.id)}
              onDragEnd={() => setDraggedId(null)}
              onDragOver={(event) => draggedId && event.preventDefault()}
              onDrop={() => draggedId && move(draggedId, position)}
            >
              <QueueRow
                message={message}
                canSteer={status !== "HELD"}
                moveUp={position > 0 ? () => move(message.id, position - 1) : undefined}
                moveDown={position < queue.length - 1 ? () => move(message.id, position + 1) : undefined}
              />
            </li>
          ))}
          {outgoing.map(({ clientKey, text, state }) => (
            <li key={clientKey}>
              <span className="spinner" role="img" aria-label="Sending" />
              <span className="grow clipped">{text}</span>
              {state === "retrying" && <small>Waiting for a connection</small>}
            </li>
          ))}
        </ol>
      </Fold>
      <button
        className="button quiet"
        onClick={() =>
          session.act(isWaiting ? ResumeQueueDocument : PauseQueueDocument, { conversationId: id })
        }
      >
        {isWaiting ? <Play /> : <Pause />}
        {isWaiting ? "Resume" : "Pause"}
      </button>
    </section>
  );
}
