import { type Filter, filterKey, listed } from "antiphon-client";
import { Archive, MessagesSquare } from "lucide-react";
import { useState } from "react";
import { useStore } from "zustand";
import { useSession, useThread } from "../state/context";
import { Empty } from "../ui/Empty";
import { More } from "../ui/More";
import { Row } from "./Row";
import { StillnessContext } from "./stillness";

export function ConversationList(filter: Filter) {
  const { inbox } = useSession();
  const openId = useThread().id;
  const { conversations, pages } = useStore(inbox.store);
  const page = pages[filterKey(filter)];
  const [isStill, setStill] = useState(false);
  const [shown, setShown] = useState(conversations);
  if (!isStill && shown !== conversations) setShown(conversations);
  const rows = listed(shown, filter);
  const groups = Map.groupBy(rows, ({ historyGroup }) => (filter.archived ? "Archived" : historyGroup.label));

  return (
    <StillnessContext value={setStill}>
      {[...groups].map(([label, members]) => (
        <section key={label} aria-label={label}>
          <h2>{label}</h2>
          <ul>
            {members.map((each) => (
              <Row key={each.id} conversation={each} isOpen={each.id === openId} />
            ))}
          </ul>
        </section>
      ))}
      {page?.hasNextPage !== false ? (
        <More key={filterKey(filter)} cursor={page?.endCursor} load={() => inbox.loadMore(filter)} />
      ) : rows.length ? null : filter.archived ? (
        <Empty icon={Archive}>Nothing is archived.</Empty>
      ) : (
        <Empty icon={MessagesSquare}>Your conversations will be listed here.</Empty>
      )}
    </StillnessContext>
  );
}
