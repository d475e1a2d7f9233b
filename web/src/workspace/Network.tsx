import { useQuery } from "@apollo/client/react";
import { Globe } from "lucide-react";
import { ConnectionsDocument, RevokeDocument } from "../generated/graphql";
import { useConversation, useSession } from "../state/context";
import { Action } from "../ui/Action";
import { Empty } from "../ui/Empty";
import { Problem } from "../ui/Form";
import { formatTime } from "../ui/format";
import { More } from "../ui/More";
import { useAfterTools } from "./useAfterTools";

export function Network() {
  const session = useSession();
  const conversation = useConversation();
  if (!conversation)
    return <Empty icon={Globe}>Each conversation has its own network access. The agent asks for it.</Empty>;
  const { id, networkGrants } = conversation;
  return (
    <>
      <h3>Allowed domains</h3>
      {!networkGrants.length && <p className="none">None. The agent asks when it needs one.</p>}
      <ul className="entries" aria-label="Allowed domains">
        {networkGrants.map(({ domain, grantedAt }) => (
          <li key={domain}>
            <span className="two-lines">
              <code>{domain}</code>
              <small>Since {formatTime(grantedAt)}</small>
            </span>
            <Action
              aria-label={`Revoke ${domain}`}
              onClick={() => session.act(RevokeDocument, { conversationId: id, domains: [domain] })}
            >
              Revoke
            </Action>
          </li>
        ))}
      </ul>
      <h3>Connections</h3>
      <Connections id={id} />
    </>
  );
}

function Connections({ id }: { id: string }) {
  const { data, error, refetch, fetchMore } = useQuery(ConnectionsDocument, {
    variables: { id },
    fetchPolicy: "cache-and-network",
  });
  useAfterTools(refetch);
  const events = data?.conversation?.networkEvents;
  const before = events?.pageInfo.hasPreviousPage && events.pageInfo.startCursor;
  return (
    <>
      <Problem error={error} />
      {events?.nodes.length === 0 && <p className="none">The agent's tools have tried none.</p>}
      <ul className="entries" aria-label="Connections">
        {events?.nodes.toReversed().map(({ id, host, port, isAllowed, reason, createdAt }) => (
          <li key={id}>
            <span className="two-lines">
              <code>
                {host}:{port}
              </code>
              <small>{formatTime(createdAt)}</small>
              {reason && <p>{reason}</p>}
            </span>
            <span className={`badge ${isAllowed ? "" : "warning"}`}>{isAllowed ? "Allowed" : "Refused"}</span>
          </li>
        ))}
      </ul>
      {before && <More cursor={before} load={() => fetchMore({ variables: { before } })} />}
    </>
  );
}
