import { useQuery } from "@apollo/client/react";
import { FiringsDocument } from "../generated/graphql";
import { Problem } from "../ui/Form";
import { formatEnum, formatTime } from "../ui/format";

export function Firings({ id, onOpen }: { id: string; onOpen: (conversationId: string) => void }) {
  const { data, error } = useQuery(FiringsDocument, { variables: { id }, fetchPolicy: "no-cache" });
  const firings = data?.node?.__typename === "Automation" ? data.node.firings.nodes : undefined;
  return (
    <section aria-label="Latest firings">
      <h3>Latest firings</h3>
      <Problem error={error} />
      {firings?.length === 0 && <p className="none">It has not fired yet.</p>}
      <ul className="entries">
        {firings?.map(({ id, status, cause, error, createdAt, conversation }) => (
          <li key={id}>
            <span className="two-lines">
              <span>{cause}</span>
              <small>{formatTime(createdAt)}</small>
              {error && <p>{error}</p>}
            </span>
            <span className={`badge ${error ? "warning" : ""}`}>{formatEnum(status)}</span>
            {conversation && (
              <button className="button" onClick={() => onOpen(conversation.id)}>
                Open
              </button>
            )}
          </li>
        ))}
      </ul>
    </section>
  );
}
