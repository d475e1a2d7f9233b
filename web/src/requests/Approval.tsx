import { ShieldQuestion } from "lucide-react";
import { ApproveDocument, RejectDocument } from "../generated/graphql";
import { useSession } from "../state/context";
import type { ItemOf } from "../state/thread";
import { argumentsOf } from "../transcript/ToolCall";
import { Facts } from "../ui/Facts";
import { RequestCard } from "./RequestCard";

export function Approval({
  approval: { id: approvalId, toolCall, approvalDecision },
}: {
  approval: ItemOf<"Approval">;
}) {
  const session = useSession();
  return (
    <RequestCard icon={ShieldQuestion} title="Approval" state={approvalDecision}>
      <p>
        The agent asks to call <code>{toolCall.name}</code>.
      </p>
      <Facts entries={argumentsOf(toolCall.arguments)} />
      {approvalDecision === "PENDING" && (
        <div className="buttons">
          <button className="button" onClick={() => session.act(RejectDocument, { approvalId })}>
            Reject
          </button>
          <button className="button primary" onClick={() => session.act(ApproveDocument, { approvalId })}>
            Approve
          </button>
        </div>
      )}
    </RequestCard>
  );
}
