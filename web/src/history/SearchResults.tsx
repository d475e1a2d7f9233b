import { SearchX } from "lucide-react";
import { Fragment } from "react";
import { Link } from "wouter";
import { navigate } from "wouter/use-browser-location";
import { useStore } from "zustand";
import { SearchDocument, type SearchQuery } from "../generated/graphql";
import { chatPath } from "../shell/paths";
import { useSession } from "../state/context";
import { Action } from "../ui/Action";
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
        {list?.nodes.map((hit) => (
          <Hit key={hit.conversation.id} {...hit} />
        ))}
      </ul>
      {more && <More {...more} />}
    </>
  );
}

/** Choosing a hidden version changes what the agent reads next, so the link alone does not do it. */
function Hit({
  conversation,
  item,
  isInHiddenVersion,
  snippet,
  highlights,
}: SearchQuery["list"]["nodes"][number]) {
  const session = useSession();
  const excerpt =
    item?.__typename === "AgentMessage"
      ? withoutMarkdown(snippet, highlights)
      : { text: snippet, marked: highlights };
  const path = chatPath(conversation.id);
  const href = item ? path + placeOf(item.position, excerpt) : path;

  async function showVersion(turnId: string) {
    if (await session.attempt("selectTurnVersion", { turnId })) navigate(href);
  }

  const hiddenTurn = isInHiddenVersion && item?.turn;
  return (
    <li className="row hit">
      <Link href={hiddenTurn ? path : href}>
        <span className="title clipped">{item ? conversation.title : <Marked {...excerpt} />}</span>
        {conversation.isArchived && <span className="badge">Archived</span>}
        {isInHiddenVersion && <span className="badge">Hidden version</span>}
        {item && (
          <small>
            <Marked {...excerpt} />
          </small>
        )}
      </Link>
      {hiddenTurn && (
        <Action className="button quiet" onClick={() => showVersion(hiddenTurn.id)}>
          Switch to this version
        </Action>
      )}
    </li>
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
