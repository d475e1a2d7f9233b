import type { ExampleFragment } from "../../generated/graphql";

/** One example, with its result in each evaluation that has it. The first is the baseline's. */
export interface Row {
  key: string;
  results: (ExampleFragment | undefined)[];
}

export type Trend = "better" | "worse" | null;

/** The names of the scores, such as an error rate, for which less is better. */
export type LowerIsBetter = string[];

export function rowsOf(evaluations: ExampleFragment[][]): Row[] {
  const byKey = evaluations.map((examples) => new Map(examples.map((example) => [example.key, example])));
  const keys = new Set(byKey.flatMap((examples) => [...examples.keys()]));
  return [...keys].map((key) => ({ key, results: byKey.map((examples) => examples.get(key)) }));
}

export const scoreOf = (result: ExampleFragment | undefined, name: string) =>
  result?.scores.find((score) => score.name === name);

export const scoreNames = ({ results }: Row) => [
  ...new Set(results.flatMap((result) => result?.scores.map(({ name }) => name) ?? [])),
];

export function trendOf(
  baseline: number | null | undefined,
  value: number | null | undefined,
  isLowerBetter: boolean,
): Trend {
  if (baseline == null || value == null || baseline === value) return null;
  return value < baseline === isLowerBetter ? "better" : "worse";
}

/** Whether any of the row's scores went this way in any of the evaluations. */
export function hasTrend(row: Row, trend: Trend, lowerIsBetter: LowerIsBetter): boolean {
  return scoreNames(row).some((name) => {
    const [baseline, ...others] = row.results.map((result) => scoreOf(result, name)?.number);
    return others.some((value) => trendOf(baseline, value, lowerIsBetter.includes(name)) === trend);
  });
}

export function differs(row: Row): boolean {
  const names = scoreNames(row);
  const outcomes = row.results.map((result) =>
    JSON.stringify(result && [result.prediction, names.map((name) => scoreOf(result, name)?.value)]),
  );
  return new Set(outcomes).size > 1;
}

/** Splits `text` into the words that it starts with as `baseline` does, those between, and those it ends with. */
export function changedPart(baseline: string, text: string): [string, string, string] {
  const [old, words] = [baseline.split(/(\s+)/), text.split(/(\s+)/)];
  const shorter = Math.min(old.length, words.length);
  let [start, end] = [0, 0];
  while (start < shorter && old[start] === words[start]) start++;
  while (start + end < shorter && old.at(-1 - end) === words.at(-1 - end)) end++;
  const part = (from: number, to?: number) => words.slice(from, to).join("");
  return [part(0, start), part(start, words.length - end), part(words.length - end)];
}
