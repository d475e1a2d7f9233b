import {
  ArrowDown,
  ArrowUp,
  CornerDownRight,
  FastForward,
  GripVertical,
  Paperclip,
  Pencil,
  Trash2,
} from "lucide-react";
import { useStore } from "zustand";
import { Tags } from "../composer/Tags";
import {
  DeleteQueuedDocument,
  EditQueuedDocument,
  PromoteDocument,
  type QueuedMessageFragment,
  SteerDocument,
} from "../generated/graphql";
import { useSession, useThread } from "../state/context";
import { isEmpty, tagOf } from "../state/tags";
import { IconButton } from "../ui/IconButton";
import { Menu, MenuItem } from "../ui/Menu";

interface Props {
  message: QueuedMessageFragment;
  canSteer: boolean;
  moveUp?: () => unknown;
  moveDown?: () => unknown;
}

export function QueueRow({
  message: { id, text, attachments, isSteering },
  canSteer,
  moveUp,
  moveDown,
}: Props) {
  const session = useSession();
  const draft = session.draft(useThread().id);
  const hasDraft = useStore(draft.store, (content) => !isEmpty(content));
  const labels = attachments.map(({ label }) => label).join(", ");
  const files = attachments.map(tagOf).filter(({ file }) => file);
  const input = { queuedMessageId: id };

  async function edit() {
    await draft.save(); // The server may not know yet that the composer was emptied.
    if (await session.act(EditQueuedDocument, input)) document.getElementById("message")?.focus();
  }

  return (
    <>
      <GripVertical className="grip" />
      <span className="text grow clipped" title={text}>
        {text || labels}
      </span>
      {attachments.length > 0 && (
        <span className="badge" title={labels}>
          <Paperclip role="img" aria-label="Attachments" /> {attachments.length}
        </span>
      )}
      {isSteering && <span className="badge accent">Steering</span>}
      <IconButton
        icon={Pencil}
        label="Edit"
        title={hasDraft ? "Send or clear your draft first" : "Edit"}
        disabled={hasDraft}
        onClick={edit}
      />
      <IconButton
        icon={CornerDownRight}
        label="Steer"
        title="Steer: the agent reads it at its next step"
        disabled={isSteering || !canSteer}
        onClick={() => session.act(SteerDocument, input)}
      />
      <IconButton
        icon={FastForward}
        label="Run now"
        title="Run now: stops the current reply"
        onClick={() => session.act(PromoteDocument, input)}
      />
      <Menu label="More actions">
        {moveUp && (
          <MenuItem icon={ArrowUp} onClick={moveUp}>
            Move up
          </MenuItem>
        )}
        {moveDown && (
          <MenuItem icon={ArrowDown} onClick={moveDown}>
            Move down
          </MenuItem>
        )}
        <MenuItem icon={Trash2} isDestructive onClick={() => session.act(DeleteQueuedDocument, input)}>
          Delete
        </MenuItem>
      </Menu>
      <Tags tags={files} />
    </>
  );
}
