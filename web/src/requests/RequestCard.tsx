import "./requests.css";
import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { useIsReadOnly } from "../state/context";
import { formatEnum } from "../ui/format";

interface Props {
  icon: LucideIcon;
  title: string;
  state: string;
  children: ReactNode;
}

export function RequestCard({ icon: Icon, title, state, children }: Props) {
  const isReadOnly = useIsReadOnly();
  const isPending = state === "PENDING" && !isReadOnly;
  return (
    <fieldset className="card request" aria-label={title} disabled={isReadOnly} data-pending={isPending}>
      <header>
        <Icon />
        <strong className="grow">{title}</strong>
        <span className={`badge ${isPending ? "accent" : ""}`}>
          {isPending ? "Waiting for you" : formatEnum(state)}
        </span>
      </header>
      {children}
    </fieldset>
  );
}
