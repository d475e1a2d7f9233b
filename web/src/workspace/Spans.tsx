import { type SpanFragment, SpansDocument } from "../generated/graphql";
import { useSession } from "../state/context";
import { Facts } from "../ui/Facts";
import { Fold } from "../ui/Fold";
import { Problem } from "../ui/Form";
import { formatDuration } from "../ui/format";
import { useChanges } from "./changes";
import { useReading } from "./useReading";

export function Spans({ id }: { id: string }) {
  const { api } = useSession();
  const { value, error } = useReading([useChanges("traces")], () => api.query(SpansDocument, { id }));
  const spans = (value?.node?.__typename === "Trace" && value.node.spans) || [];
  const keys = new Set(spans.map(({ key }) => key));
  const children = Map.groupBy(spans, ({ parentKey }) =>
    parentKey && keys.has(parentKey) ? parentKey : null,
  );
  return (
    <>
      <Problem error={error} />
      <Branch parentKey={null} tree={children} />
    </>
  );
}

function Branch({ parentKey, tree }: { parentKey: string | null; tree: Map<string | null, SpanFragment[]> }) {
  return tree.get(parentKey)?.map((span) => {
    const { key, name, kind, model, durationMs, inputs, outputs, error, attributes } = span;
    return (
      <Fold
        key={key}
        isOpenByDefault={parentKey === null}
        summary={
          <>
            <span className="grow clipped">{name}</span>
            {kind && <span className="badge">{kind}</span>}
            {error && <span className="badge warning">Failed</span>}
            <small>{formatDuration(durationMs)}</small>
          </>
        }
      >
        <Facts
          entries={[
            ...Object.entries({ model, tokens: tokens(span), inputs, outputs, error }),
            ...Object.entries(attributes as object),
          ]}
        />
        <Branch parentKey={key} tree={tree} />
      </Fold>
    );
  });
}

function tokens({ inputTokens, outputTokens }: SpanFragment): string | null {
  const counts = Object.entries({ in: inputTokens, out: outputTokens });
  return (
    counts.flatMap(([way, count]) => (count === null ? [] : `${count.toLocaleString()} ${way}`)).join(", ") ||
    null
  );
}
