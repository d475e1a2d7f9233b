import { expect, test } from "@playwright/test";
import { axis, snapToSteps } from "../src/charts/axis";
import { withoutMarkdown } from "../src/ui/plain";
import { changedPart } from "../src/workspace/evaluations/compare";

const labels = (values: number[], isWhole = false) =>
  axis(values, 0, 180, { tickGap: 45, isLog: false, isWhole }).ticks.map(({ label }) => label);

test("an axis's labels are exact, however close together they are", () => {
  expect(labels([1_235_900, 1_237_600])).toEqual(
    [1_236_000, 1_236_500, 1_237_000, 1_237_500].map((value) => value.toLocaleString()),
  );
  expect(labels([0.00010001, 0.00010009])).toEqual(["1.0002e-4", "1.0004e-4", "1.0006e-4", "1.0008e-4"]);
  expect(labels([0.05, 0.35])).toEqual([0.1, 0.2, 0.3].map((value) => value.toLocaleString()));
});

test("steps are whole, and a zoom stays within them and is never empty", () => {
  expect(labels([3, 4], true)).toEqual(["3", "4"]);
  expect(labels([0], true)).toEqual(["0"]);
  expect(snapToSteps([0, 100, 200], -20.5, 130.2)).toEqual([0, 200]);
  expect(snapToSteps([0, 100, 200], 110, 120)).toEqual([100, 200]);
  expect(snapToSteps([0, 100, 200], -30, -5)).toBeNull();
});

test("an excerpt loses Markdown's signs and nothing else, and its marks move with their words", () => {
  const plain = (excerpt: string) => withoutMarkdown(excerpt).text;
  expect(plain("# Result It is **good**, _very_ `a*b*c`: see [the run](https://x.test/1).")).toBe(
    "Result It is good, very a*b*c: see the run.",
  );
  expect(plain("| Name | Loss | |:--|--:| | SGD")).not.toMatch(/[-:]/);
  expect(plain("…was cut** here")).toBe("…was cut here");
  for (const text of ["2 * 3 * 4 and 2**3", "train_loss_mean in C# or #4"]) expect(plain(text)).toBe(text);
  expect(withoutMarkdown("**Big** loss", [{ start: 8, end: 12 }])).toEqual({
    text: "Big loss",
    marked: [{ start: 4, end: 8 }],
  });
});

test("a comparison marks only the words that changed", () => {
  expect(changedPart("a red car", "a dark blue car")).toEqual(["a ", "dark blue", " car"]);
  expect(changedPart("no no", "no no no")).toEqual(["no no", " no", ""]);
});
