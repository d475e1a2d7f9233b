import { ChevronRight } from "lucide-react";
import { type ReactNode, useState } from "react";

interface Props {
  summary: ReactNode;
  /** Followed until the user opens or closes it. */
  isOpenByDefault?: boolean;
  children: ReactNode;
}

export function Fold({ summary, isOpenByDefault = false, children }: Props) {
  const [choice, setChoice] = useState<boolean>();
  const isOpen = choice ?? isOpenByDefault;
  return (
    <div className="fold">
      <button type="button" aria-expanded={isOpen} onClick={() => setChoice(!isOpen)}>
        <ChevronRight className="chevron" />
        {summary}
      </button>
      {isOpen && <div className="fold-body">{children}</div>}
    </div>
  );
}
