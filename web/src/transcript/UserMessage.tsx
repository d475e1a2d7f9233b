import { type Content, type ItemOf, tagOf } from "antiphon-client";
import { Copy, Pencil } from "lucide-react";
import { Tags } from "../composer/Tags";
import { useSession } from "../state/context";
import { formatTime } from "../ui/format";
import { IconButton } from "../ui/IconButton";
import { fork } from "./fork";

export function UserMessage({
  message: { text, attachments, turn, createdAt },
}: {
  message: ItemOf<"UserMessage">;
}) {
  const session = useSession();
  const content = { text, tags: attachments.map(tagOf) };
  return (
    <>
      <Bubble {...content} />
      <div className="actions on-hover">
        <time dateTime={createdAt}>{formatTime(createdAt)}</time>
        <IconButton icon={Copy} label="Copy message" onClick={() => session.toasts.copy(text, "Message")} />
        {turn && (
          <IconButton icon={Pencil} label="Edit in a fork" onClick={() => fork(session, turn.id, content)} />
        )}
      </div>
    </>
  );
}

export function Bubble({ text, tags }: Content) {
  return (
    <>
      <Tags tags={tags} />
      {text && (
        <p className="bubble" dir="auto">
          {text}
        </p>
      )}
    </>
  );
}
