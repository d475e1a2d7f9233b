import { useQuery } from "@apollo/client/react";
import { SearchX } from "lucide-react";
import { Fragment } from "react";
import { Link } from "wouter";
import { SearchDocument } from "../generated/graphql";
import { Empty } from "../ui/Empty";
import { Problem } from "../ui/Form";
import { NextPage } from "../ui/More";
import { chatPath } from "../shell/paths";

export function SearchResults(variables: { query: string; projectId: string | null }) {
  const { data, previousData, error, fetchMore } = useQuery(SearchDocument, {
    variables,
    fetchPolicy: "network-only",
  });
  const hits = (data ?? previousData)?.searchConversations;
  if (error) return <Problem error={error} />;
  if (hits?.nodes.length === 0) return <Empty icon={SearchX}>No conversation matches.</Empty>;
  return (
    <>
      <ul aria-label="Search results">
        {hits?.nodes.map(({ conversation, item, snippet, highlights }) => (
          <li key={conversation.id} className="row hit">
            <Link href={`${chatPath(conversation.id)}${item ? `?at=${item.position}` : ""}`}>
              <span className="title clipped">
                {item ? conversation.title : <Marked text={snippet} ranges={highlights} />}
              </span>
              {conversation.isArchived && <span className="badge">Archived</span>}
              {item && (
                <small>
                  <Marked text={snippet} ranges={highlights} />
                </small>
              )}
            </Link>
          </li>
        ))}
      </ul>
      <NextPage of={data?.searchConversations} fetchMore={fetchMore} />
    </>
  );
}

function Marked({ text, ranges }: { text: string; ranges: { start: number; end: number }[] }) {
  return (
    <>
      {ranges.map(({ start, end }, index) => (
        <Fragment key={start}>
          {text.slice(ranges[index - 1]?.end ?? 0, start)}
          <mark>{text.slice(start, end)}</mark>
        </Fragment>
      ))}
      {text.slice(ranges.at(-1)?.end ?? 0)}
    </>
  );
}
