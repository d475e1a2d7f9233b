import { X } from "lucide-react";
import { createContext, type ReactNode, use, useId, useLayoutEffect, useRef, useState } from "react";
import { Form } from "./Form";
import { IconButton } from "./IconButton";
import { isComposing } from "./keys";

interface Props {
  title: string;
  className?: string;
  onClose: () => void;
  children: ReactNode;
}

const LeaveContext = createContext((go: () => void) => go());

/** Gives a function that runs `go`, but asks first if the dialog around holds a half-written form. */
export const useLeave = () => use(LeaveContext);

/** Open for as long as it is rendered. The browser keeps the focus inside it, and gives it back. */
export function Dialog({ title, className = "", onClose, children }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  const [leaving, setLeaving] = useState<{ go: () => void }>();
  useLayoutEffect(() => {
    const element = dialog.current!;
    element.showModal();
    element.querySelector<HTMLElement>("[data-autofocus]")?.focus();
    return () => element.close();
  }, []);

  const isHalfWritten = () => dialog.current!.querySelector("form[data-edited=true]") !== null;
  const leave = (go: () => void) => (isHalfWritten() ? setLeaving({ go }) : go());

  function askFirst(event: { preventDefault: () => void }) {
    if (!isHalfWritten()) return;
    event.preventDefault();
    setLeaving({ go: onClose });
  }

  return (
    <dialog
      ref={dialog}
      className={className}
      aria-labelledby={titleId}
      onClose={() => dialog.current?.open === false && onClose()}
      onCancel={(event) => event.target === dialog.current && askFirst(event)}
      onKeyDown={(event) => {
        event.stopPropagation();
        // A browser does not let a page refuse two `cancel` events in a row, but it can always refuse the key.
        if (event.key === "Escape" && !isComposing(event)) askFirst(event);
      }}
    >
      <header>
        <h2 id={titleId}>{title}</h2>
        <IconButton icon={X} label="Close" onClick={() => leave(onClose)} />
      </header>
      <LeaveContext value={leave}>{children}</LeaveContext>
      {leaving && <Discard onDiscard={leaving.go} onClose={() => setLeaving(undefined)} />}
    </dialog>
  );
}

function Discard({ onDiscard, onClose }: { onDiscard: () => void; onClose: () => void }) {
  function discard() {
    onClose();
    onDiscard();
  }
  return (
    <Dialog title="Discard your changes?" onClose={onClose}>
      <Form submit="Discard" cancel="Keep editing" isDestructive onSubmit={discard} onCancel={onClose}>
        <p>What you typed has not been saved.</p>
      </Form>
    </Dialog>
  );
}
