import { SearchX } from "lucide-react";
import { Fragment } from "react";
import { Link } from "wouter";
import { useStore } from "zustand";
import { SearchDocument } from "../generated/graphql";
import { chatPath } from "../shell/paths";
import { useSession } from "../state/context";
import { Empty } from "../ui/Empty";
import { Problem } from "../ui/Form";
import { More } from "../ui/More";
import { type Range, withoutMarkdown } from "../ui/plain";
import { pagesOf, usePages } from "../workspace/lists";

const AT_A_TIME = 20;

export function SearchResults(variables: { query: string; projectId: string | null }) {
  const { api, inbox } = useSession();
  // Any change to a conversation, or its deletion, can change the hits.
  const changes = useStore(inbox.store, ({ conversations }) =>
    Object.values(conversations)
      .map((each) => each?.sequence)
      .join(),
  );
  const { list, error, more } = usePages(changes, variables, pagesOf(api, SearchDocument, variables), {
    atATime: AT_A_TIME,
    keyOf: ({ conversation }) => conversation.id,
  });
  if (error) return <Problem error={error} />;
  if (list?.nodes.length === 0) return <Empty icon={SearchX}>No conversation matches.</Empty>;
  return (
    <>
      <ul aria-label="Search results">
        {list?.nodes.map(({ conversation, item, snippet, highlights }) => {
          const excerpt =
            item?.__typename === "AgentMessage"
              ? withoutMarkdown(snippet, highlights)
              : { text: snippet, marked: highlights };
          return (
            <li key={conversation.id} className="row hit">
              <Link href={`${chatPath(conversation.id)}${item ? placeOf(item.position, excerpt) : ""}`}>
                <span className="title clipped">{item ? conversation.title : <Marked {...excerpt} />}</span>
                {conversation.isArchived && <span className="badge">Archived</span>}
                {item && (
                  <small>
                    <Marked {...excerpt} />
                  </small>
                )}
              </Link>
            </li>
          );
        })}
      </ul>
      {more && <More {...more} />}
    </>
  );
}

function placeOf(position: number, { text, marked }: { text: string; marked: Range[] }) {
  const words = new Set(marked.map(({ start, end }) => text.slice(start, end)));
  return `?${new URLSearchParams([["at", `${position}`], ...[...words].map((word) => ["mark", word])])}`;
}

function Marked({ text, marked }: { text: string; marked: Range[] }) {
  return (
    <>
      {marked.map(({ start, end }, index) => (
        <Fragment key={start}>
          {text.slice(marked[index - 1]?.end ?? 0, start)}
          <mark>{text.slice(start, end)}</mark>
        </Fragment>
      ))}
      {text.slice(marked.at(-1)?.end ?? 0)}
    </>
  );
}
