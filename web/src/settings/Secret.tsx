import { Copy } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Facts } from "../ui/Facts";
import { Problem } from "../ui/Form";

interface Props {
  name: string;
  secret: string;
  /** What goes with it, such as the URL to send it to. */
  facts?: [string, unknown][];
  onDone: () => void;
  children: ReactNode;
}

/** Shows something that the server gives only once. A toast would lie behind the dialog, so it uses none. */
export function Secret({ name, secret, facts = [], onDone, children }: Props) {
  const [outcome, setOutcome] = useState<"copied" | "refused">();
  async function copy() {
    try {
      await navigator.clipboard.writeText(secret);
      setOutcome("copied");
    } catch {
      setOutcome("refused");
    }
  }
  return (
    <div className="form">
      <p>{children} Copy it now: it is not shown again.</p>
      <Facts entries={[...facts, [name, secret]]} />
      <div className="buttons">
        <button className="button" onClick={copy} autoFocus>
          <Copy /> {outcome === "copied" ? "Copied" : "Copy"}
        </button>
        <button className="button primary" onClick={onDone}>
          Done
        </button>
      </div>
      <Problem
        error={outcome === "refused" && "The browser does not let this page copy. Select it instead."}
      />
    </div>
  );
}
