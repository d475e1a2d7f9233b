import { Ellipsis, type LucideIcon } from "lucide-react";
import { type ReactNode, useId, useLayoutEffect, useRef, useState } from "react";
import { IconButton } from "./IconButton";
import { moveFocus } from "./keys";
import { useOnce } from "./once";

const ITEMS = "[role=menuitem]";
const GAP = 6;

interface Props {
  label: string;
  /** With one, the button shows its label too. */
  icon?: LucideIcon;
  children: ReactNode;
}

/** A native popover, so that the browser closes it on Escape or a click elsewhere. */
export function Menu({ label, icon: Icon, children }: Props) {
  const id = useId();
  const button = useRef<HTMLButtonElement>(null);
  const menu = useRef<HTMLDivElement>(null);
  const [isOpen, setOpen] = useState(false);

  useLayoutEffect(() => {
    const element = menu.current!;
    if (!isOpen) return;
    const { right, top, bottom } = button.current!.getBoundingClientRect();
    const fitsBelow = bottom + element.offsetHeight + 2 * GAP < innerHeight;
    element.style.top = `${Math.max(GAP, fitsBelow ? bottom + GAP : top - GAP - element.offsetHeight)}px`;
    element.style.left = `${Math.max(GAP, right - element.offsetWidth)}px`;
    element.querySelector<HTMLElement>(ITEMS)?.focus();
  }, [isOpen]);

  return (
    <>
      {Icon ? (
        <button ref={button} className="button quiet" popoverTarget={id} aria-haspopup="menu">
          <Icon /> {label}
        </button>
      ) : (
        <IconButton ref={button} icon={Ellipsis} label={label} popoverTarget={id} aria-haspopup="menu" />
      )}
      <div
        ref={menu}
        id={id}
        className="menu"
        role="menu"
        aria-label={label}
        popover="auto"
        onToggle={(event) => setOpen(event.newState === "open")}
        onClickCapture={() => menu.current!.hidePopover()}
        onKeyDown={(event) => {
          event.stopPropagation();
          if (event.key === "Tab") menu.current!.hidePopover();
          moveFocus(event, ITEMS);
        }}
      >
        {isOpen && children}
      </div>
    </>
  );
}

interface ItemProps {
  icon: LucideIcon;
  isDestructive?: boolean;
  onClick: () => unknown;
  children: ReactNode;
}

export function MenuItem({ icon: Icon, isDestructive, onClick, children }: ItemProps) {
  return (
    <button
      type="button"
      role="menuitem"
      tabIndex={-1}
      className={isDestructive ? "destructive" : ""}
      onClick={useOnce(onClick)}
    >
      <Icon /> {children}
    </button>
  );
}
