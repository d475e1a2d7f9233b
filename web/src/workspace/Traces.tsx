import { useQuery } from "@apollo/client/react";
import { ListTree } from "lucide-react";
import { type SpanFragment, SpansDocument, TracesDocument } from "../generated/graphql";
import { Empty } from "../ui/Empty";
import { Facts } from "../ui/Facts";
import { Fold } from "../ui/Fold";
import { Problem } from "../ui/Form";
import { formatNumber, formatTime } from "../ui/format";
import { NextPage } from "../ui/More";
import { Ask } from "./Ask";

const duration = (ms: number | null) =>
  ms === null ? "" : ms < 1000 ? `${formatNumber(ms)} ms` : `${formatNumber(ms / 1000)} s`;

export function Traces(variables: { projectId: string }) {
  const { data, error, fetchMore } = useQuery(TracesDocument, {
    variables,
    fetchPolicy: "cache-and-network",
  });
  if (data?.traces?.nodes.length === 0) return <Empty icon={ListTree}>This project has no traces yet.</Empty>;
  return (
    <>
      <Problem error={error} />
      <ul className="entries">
        {data?.traces?.nodes.map(({ id, key, name, startedAt, durationMs, hasFailed }) => (
          <li key={id}>
            <Fold
              summary={
                <>
                  <span className="two-lines">
                    <strong>{name}</strong>
                    <small>
                      {[startedAt && formatTime(startedAt), duration(durationMs), key]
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
      <NextPage of={data?.traces} fetchMore={fetchMore} />
    </>
  );
}

function Spans(variables: { id: string }) {
  const { data, error } = useQuery(SpansDocument, { variables });
  const spans = (data?.node?.__typename === "Trace" && data.node.spans) || [];
  const keys = new Set(spans.map(({ key }) => key));
  const children = Map.groupBy(spans, ({ parentKey }) =>
    parentKey && keys.has(parentKey) ? parentKey : null,
  );
  return error ? <Problem error={error} /> : <Branch parentKey={null} tree={children} />;
}

function Branch({ parentKey, tree }: { parentKey: string | null; tree: Map<string | null, SpanFragment[]> }) {
  return tree.get(parentKey)?.map(({ key, name, durationMs, inputs, outputs, error }) => (
    <Fold
      key={key}
      isOpenByDefault={parentKey === null}
      summary={
        <>
          <span className="grow clipped">{name}</span>
          {error && <span className="badge warning">Failed</span>}
          <small>{duration(durationMs)}</small>
        </>
      }
    >
      <Facts entries={Object.entries({ inputs, outputs, error })} />
      <Branch parentKey={key} tree={tree} />
    </Fold>
  ));
}
