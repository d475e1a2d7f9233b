import "./requests.css";
import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { formatEnum } from "../ui/format";

interface Props {
  icon: LucideIcon;
  title: string;
  state: string;
  children: ReactNode;
}

export function RequestCard({ icon: Icon, title, state, children }: Props) {
  const isPending = state === "PENDING";
  return (
    <div className="card request" role="group" aria-label={title} data-pending={isPending}>
      <header>
        <Icon />
        <strong className="grow">{title}</strong>
        <span className={`badge ${isPending ? "accent" : ""}`}>
          {isPending ? "Waiting for you" : formatEnum(state)}
        </span>
      </header>
      {children}
    </div>
  );
}
