import { type Content, type ItemOf, newKey, tagOf } from "antiphon-client";
import { Copy, Pencil } from "lucide-react";
import { type KeyboardEvent, useRef, useState } from "react";
import { Tags } from "../composer/Tags";
import { useIsBusy, useSession } from "../state/context";
import { Form } from "../ui/Form";
import { formatTime } from "../ui/format";
import { IconButton } from "../ui/IconButton";
import { isComposing } from "../ui/keys";
import { BUSY } from "./Versions";

export function UserMessage({ message }: { message: ItemOf<"UserMessage"> }) {
  const { text, attachments, turn, createdAt } = message;
  const { toasts } = useSession();
  const isBusy = useIsBusy();
  const [isEditing, setEditing] = useState(false);
  const editButton = useRef<HTMLButtonElement>(null);

  function cancel() {
    setEditing(false);
    editButton.current?.focus();
  }

  return (
    <>
      {isEditing ? (
        <Editor message={message} onCancel={cancel} />
      ) : (
        <Bubble text={text} tags={attachments.map(tagOf)} />
      )}
      <div className="actions on-hover">
        <time dateTime={createdAt}>{formatTime(createdAt)}</time>
        <IconButton icon={Copy} label="Copy message" onClick={() => toasts.copy(text, "Message")} />
        {turn && (
          <IconButton
            ref={editButton}
            icon={Pencil}
            label="Edit message"
            title={isBusy ? BUSY : "Edit. This version is kept."}
            disabled={isBusy}
            onClick={() => setEditing(true)}
          />
        )}
      </div>
    </>
  );
}

/** It stays until the new version takes the message's place. */
function Editor({ message, onCancel }: { message: ItemOf<"UserMessage">; onCancel: () => void }) {
  const session = useSession();
  const [tags, setTags] = useState(() => message.attachments.map(tagOf));
  // The same edit again, after an answer was lost, must not make a second version.
  const [editKey] = useState(newKey);
  const attempts = useRef<string[]>([]);

  async function submit(text: string) {
    const input = { itemId: message.id, text, attachments: tags.map((tag) => tag.input) };
    const json = JSON.stringify(input);
    if (!attempts.current.includes(json)) attempts.current.push(json);
    await session.demand("editMessage", {
      ...input,
      clientKey: `${editKey}-${attempts.current.indexOf(json)}`,
    });
    document.getElementById("message")?.focus();
  }

  function onKeyDown(event: KeyboardEvent<HTMLTextAreaElement>) {
    const { form, value } = event.currentTarget;
    if (isComposing(event)) return;
    if (event.key === "Escape" && value === message.text) onCancel();
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form?.requestSubmit();
  }

  return (
    <Form
      className="card editor"
      submit="Send edit"
      onSubmit={({ text }) => submit(text("text"))}
      onCancel={onCancel}
    >
      <Tags tags={tags} onRemove={(gone) => setTags(tags.filter((tag) => tag !== gone))} />
      <textarea
        name="text"
        aria-label="Edited text"
        dir="auto"
        defaultValue={message.text}
        autoFocus
        onKeyDown={onKeyDown}
      />
    </Form>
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
