import type { ChartData } from "../charts/geometry";
import type { SpendingDimension, SpendingRowFragment as Row, SpentFragment } from "../generated/graphql";

const MOST_BARS = 12;
const DAY_MS = 86_400_000;

export const tokensOf = ({ inputTokens, outputTokens }: SpentFragment) => inputTokens + outputTokens;

/** A request can cost a fraction of a cent, which must not read as nothing. */
export const formatCost = (dollars: number) =>
  dollars.toLocaleString(undefined, {
    style: "currency",
    currency: "USD",
    ...(dollars > 0 && dollars < 0.01 && { maximumSignificantDigits: 2 }),
  });

export const MEASURES = { Tokens: tokensOf, "US dollars": ({ cost }: SpentFragment) => cost };
export type Measure = keyof typeof MEASURES;

/** Two projects can have one name, so a group goes by its key. */
export const DIMENSIONS: Record<SpendingDimension, (row: Row) => { key: string | null; name: string }> = {
  DAY: ({ day }) => ({ key: day, name: day ?? "" }),
  USER: ({ userId, userName }) => ({ key: userId, name: userName ?? "A deleted user" }),
  PROJECT: ({ projectId, projectName }) => ({
    key: projectId,
    name: projectName ?? (projectId ? "A deleted project" : "No project"),
  }),
  MODEL: ({ model }) => ({ key: model, name: model ?? "" }),
};

/** A bar for each day from the first row's to the last's, or for each of the largest groups. */
export function chartOf(rows: Row[], by: SpendingDimension, measure: Measure): ChartData {
  const groups = Map.groupBy(rows, (row) => DIMENSIONS[by](row).key);
  const sum = (members: Row[] = []) =>
    members.reduce((total, { spent }) => total + MEASURES[measure](spent), 0);
  const bars =
    by === "DAY"
      ? daysOf(rows).map((day) => ({ name: day.slice(5), value: sum(groups.get(day)) }))
      : [...groups.values()]
          .map((members) => ({ name: DIMENSIONS[by](members[0]!).name, value: sum(members) }))
          .sort((a, b) => b.value - a.value)
          .slice(0, MOST_BARS);
  const title = `${measure} by ${by.toLowerCase()}${bars.length < groups.size ? `, the top ${MOST_BARS}` : ""}`;
  return {
    title,
    chartKind: "BAR",
    xLabel: by.toLowerCase(),
    yLabel: title,
    isLogScale: false,
    isLogX: false,
    categories: bars.map(({ name }) => name),
    series: [{ label: measure, runId: null, steps: [], values: bars.map(({ value }) => value) }],
  };
}

function daysOf(rows: Row[]): string[] {
  const [first, last] = [Date.parse(rows[0]?.day ?? ""), Date.parse(rows.at(-1)?.day ?? "")];
  return Array.from({ length: (last - first) / DAY_MS + 1 }, (_, index) =>
    new Date(first + index * DAY_MS).toISOString().slice(0, 10),
  );
}
