import { Globe, TriangleAlert } from "lucide-react";
import { useState } from "react";
import { DenyDocument, GrantDocument } from "../generated/graphql";
import { useSession } from "../state/context";
import type { ItemOf } from "../state/thread";
import { plural } from "../ui/format";
import { RequestCard } from "./RequestCard";

export function NetworkRequest({ request }: { request: ItemOf<"NetworkRequest"> }) {
  const session = useSession();
  const { id: requestId, reason, domains, grantedDomains, networkDecision } = request;
  const [chosen, setChosen] = useState(domains);
  const isPending = networkDecision === "PENDING";
  const ticked = isPending ? chosen : grantedDomains;
  const toggle = (domain: string) =>
    setChosen(domains.filter((each) => chosen.includes(each) !== (each === domain)));

  return (
    <RequestCard icon={Globe} title="Network access" state={networkDecision}>
      <p>{reason}</p>
      <div className="checks">
        {domains.map((domain) => (
          <label key={domain}>
            <input
              type="checkbox"
              checked={ticked.includes(domain)}
              disabled={!isPending}
              onChange={() => toggle(domain)}
            />
            <code>{domain}</code>
          </label>
        ))}
      </div>
      {isPending && (
        <>
          <p className="caution">
            <TriangleAlert />
            Code that the agent runs can send data to any domain you allow, including anything in this
            conversation.
          </p>
          <div className="buttons">
            <button className="button" onClick={() => session.act(DenyDocument, { requestId })}>
              Deny
            </button>
            <button
              className="button primary"
              disabled={!chosen.length}
              onClick={() => session.act(GrantDocument, { requestId, domains: chosen })}
            >
              Allow {plural(chosen.length, "domain")}
            </button>
          </div>
        </>
      )}
    </RequestCard>
  );
}
