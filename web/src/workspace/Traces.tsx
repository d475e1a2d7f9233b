import { ListTree } from "lucide-react";
import { TracesDocument } from "../generated/graphql";
import { useSession } from "../state/context";
import { Empty } from "../ui/Empty";
import { Fold } from "../ui/Fold";
import { Problem } from "../ui/Form";
import { formatDuration, formatTime } from "../ui/format";
import { More } from "../ui/More";
import { Ask } from "./Ask";
import { pagesOf, useList } from "./lists";
import { type SearchProps, useSettledSearch } from "./search/search";
import { TraceSearch, traceQuery } from "./search/TraceSearch";
import { Spans } from "./Spans";

export function Traces({ projectId, search, onSearch }: SearchProps & { projectId: string }) {
  const { api } = useSession();
  const variables = { projectId, ...traceQuery(useSettledSearch(search)) };
  const { list, error, more } = useList("traces", variables, pagesOf(api, TracesDocument, variables));
  if (list?.nodes.length === 0 && !list.variables.filter && !error)
    return <Empty icon={ListTree}>This project has no traces yet.</Empty>;
  return (
    <>
      <TraceSearch search={search} onSearch={onSearch} count={list?.totalCount} />
      <Problem error={error} />
      {list?.nodes.length === 0 && <p className="none">No trace passes this filter.</p>}
      <ul className="entries">
        {list?.nodes.map(({ id, key, name, startedAt, durationMs, hasFailed }) => (
          <li key={id}>
            <Fold
              summary={
                <>
                  <span className="two-lines">
                    <strong>{name}</strong>
                    <small>
                      {[startedAt && formatTime(startedAt), formatDuration(durationMs), key]
                        .filter(Boolean)
                        .join(" · ")}
                    </small>
                  </span>
                  {hasFailed && <span className="badge warning">Failed</span>}
                </>
              }
            >
              <Spans id={id} />
            </Fold>
            <Ask about={name} input={{ traceId: id }} />
          </li>
        ))}
      </ul>
      {more && <More {...more} />}
    </>
  );
}
