import type { ConversationFragment } from "antiphon-client";
import { Share2 } from "lucide-react";
import { useState } from "react";
import { createPortal } from "react-dom";
import { Dialog } from "../ui/Dialog";
import { IconButton } from "../ui/IconButton";
import { Shares } from "./Shares";

export function ShareButton({ conversation }: { conversation: ConversationFragment }) {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <IconButton icon={Share2} label="Share" onClick={() => setOpen(true)} />
      {isOpen &&
        createPortal(
          <Dialog title="Share this conversation" onClose={() => setOpen(false)}>
            <Shares conversation={conversation} />
          </Dialog>,
          document.body,
        )}
    </>
  );
}
