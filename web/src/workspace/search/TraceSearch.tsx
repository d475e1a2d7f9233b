import type { TraceFilter, TraceOrder, TraceSortField } from "../../generated/graphql";
import { Field } from "../../ui/Form";
import { bind, conditionsOn, nameAndTime, type Search, type SearchProps, unlessEmpty } from "./search";
import { SearchBar } from "./SearchBar";

const ORDERS: Record<TraceSortField, string> = {
  STARTED_AT: "By start",
  NAME: "By name",
  DURATION: "By duration",
  HAS_FAILED: "By failure",
};

const SOURCES = { ATTRIBUTE: { label: "Attribute", keys: ["model"] } };

export function traceQuery(search: Search): { filter?: TraceFilter; orderBy?: TraceOrder } {
  const { fields, sortBy, isDescending } = search;
  const inMs = (seconds?: string) => (seconds ? Number(seconds) * 1000 : undefined);
  return {
    filter: unlessEmpty({
      ...nameAndTime(search),
      hasFailed: fields.outcome ? fields.outcome === "failed" : undefined,
      minDurationMs: inMs(fields.shortest),
      maxDurationMs: inMs(fields.longest),
      attributes: conditionsOn("ATTRIBUTE", search),
    }),
    orderBy: sortBy ? { by: sortBy as TraceSortField, isDescending } : undefined,
  };
}

export function TraceSearch({ count, ...props }: SearchProps & { count?: number | null }) {
  return (
    <SearchBar noun="trace" count={count} orders={ORDERS} sources={SOURCES} {...props}>
      <Field label="Outcome">
        <select {...bind(props, "outcome")}>
          <option value="">Any</option>
          <option value="failed">Failed</option>
          <option value="succeeded">Succeeded</option>
        </select>
      </Field>
      <Field label="At least (s)">
        <input type="number" min={0} step="any" {...bind(props, "shortest")} />
      </Field>
      <Field label="At most (s)">
        <input type="number" min={0} step="any" {...bind(props, "longest")} />
      </Field>
    </SearchBar>
  );
}
