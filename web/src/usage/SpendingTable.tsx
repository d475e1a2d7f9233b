import type { SpendingDimension, SpendingRowFragment, SpentFragment } from "../generated/graphql";
import { formatEnum, plural } from "../ui/format";
import { DIMENSIONS, formatCost } from "./spending";

const MOST_ROWS = 200;

const COLUMNS: Record<string, (spent: SpentFragment) => string> = {
  Requests: ({ requests }) => requests.toLocaleString(),
  Input: ({ inputTokens }) => inputTokens.toLocaleString(),
  Cached: ({ cachedTokens }) => cachedTokens.toLocaleString(),
  Output: ({ outputTokens }) => outputTokens.toLocaleString(),
  Cost: ({ cost, requests, unpricedRequests }) => (unpricedRequests === requests ? "–" : formatCost(cost)),
};

interface Props {
  rows: SpendingRowFragment[];
  total: SpentFragment;
  groupBy: SpendingDimension[];
}

export function SpendingTable({ rows, total, groupBy }: Props) {
  const cellsOf = (spent: SpentFragment) =>
    Object.entries(COLUMNS).map(([name, textOf]) => (
      <td key={name} className="number">
        {textOf(spent)}
      </td>
    ));
  const notes = [
    total.unpricedRequests > 0 &&
      `The cost leaves out ${plural(total.unpricedRequests, "request")} with no known price.`,
    total.estimatedRequests > 0 &&
      `The tokens of ${plural(total.estimatedRequests, "stopped request")} are an estimate.`,
    rows.length > MOST_ROWS &&
      `These are the first ${MOST_ROWS} of ${plural(rows.length, "row")}. The CSV has all.`,
  ].filter(Boolean);

  return (
    <>
      <div className="data-table" role="group" aria-label="Tokens and cost" tabIndex={0}>
        <table>
          <thead>
            <tr>
              {groupBy.length ? groupBy.map((each) => <th key={each}>{formatEnum(each)}</th>) : <td />}
              {Object.keys(COLUMNS).map((name) => (
                <th key={name} className="number">
                  {name}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.slice(0, groupBy.length ? MOST_ROWS : 0).map((row, index) => (
              <tr key={index}>
                {groupBy.map((each) => (
                  <td key={each}>{DIMENSIONS[each](row).name}</td>
                ))}
                {cellsOf(row.spent)}
              </tr>
            ))}
            <tr className="total">
              <th scope="row" colSpan={groupBy.length || 1}>
                Total
              </th>
              {cellsOf(total)}
            </tr>
          </tbody>
        </table>
      </div>
      {notes.length > 0 && <small>{notes.join(" ")}</small>}
    </>
  );
}
