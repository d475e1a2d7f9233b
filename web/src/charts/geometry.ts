import type { ItemOf } from "../state/thread";
import { formatNumber } from "../ui/format";

type Chart = ItemOf<"Chart">;
type WholeSeries = Chart["series"][number];
export type Series = Pick<WholeSeries, "label" | "runId" | "steps" | "values"> &
  Partial<Pick<WholeSeries, "spreads" | "pointLabels">>;
export type ChartData = Pick<
  Chart,
  "title" | "chartKind" | "xLabel" | "yLabel" | "isLogScale" | "isLogX" | "categories"
> & {
  series: Series[];
};

/** A value as it is drawn. A line's points are joined up to each gap. */
export interface Point {
  x: number;
  y: number;
  series: number;
  where: string;
  value: number;
  followsGap: boolean;
  /** The name of a dot's run. */
  label?: string;
  /** A mean's standard deviation, and the heights of its two ends. */
  spread?: { size: number; top: number; bottom: number };
}

export const MARGIN = { top: 10, right: 14, bottom: 26, left: 50 };

/** The room that keeps the outermost dots off the axes. */
const DOT_INSET = 10;

export type Drawing = ReturnType<typeof layOut>;

export function layOut(chart: ChartData, width: number, height: number) {
  const isBar = chart.chartKind === "BAR";
  const isDots = chart.chartKind === "SCATTER";
  const inset = isDots ? DOT_INSET : 0;
  const floor = height - MARGIN.bottom;
  const isDrawn = (value: number | null): value is number =>
    value !== null && (!chart.isLogScale || value > 0);
  const values = chart.series.flatMap(({ values, spreads }) =>
    values.flatMap((value, index) => {
      const spread = spreads?.[index];
      return isDrawn(value) && spread ? [value - spread, value, value + spread] : value;
    }),
  );
  const heights = (isBar ? [0, ...values] : values).filter(isDrawn);
  const y = axis(heights, floor - inset, MARGIN.top, 45, chart.isLogScale);
  const steps = chart.series.flatMap((series) => series.steps);
  const x = axis(steps, MARGIN.left + inset, width - MARGIN.right - inset, 90, chart.isLogX);

  const hasCategories = isBar || chart.categories.length > 0;
  const band = (width - MARGIN.left - MARGIN.right) / chart.categories.length;
  const barWidth = Math.min(isBar ? 48 : 12, (band * 0.8) / chart.series.length);
  const centre = (category: number) => MARGIN.left + band * (category + 0.5);

  const inCategory = (category: number, series: number) => ({
    x: centre(category) + barWidth * (series - (chart.series.length - 1) / 2),
    where: chart.categories[category] ?? "",
  });
  const onAxis = (step: number) => ({
    x: x.place(step),
    where: `${chart.xLabel} ${isDots ? formatNumber(step) : step}`,
  });
  const spreadOf = (value: number, size: number) => ({
    size,
    top: y.place(value + size),
    bottom: isDrawn(value - size) ? y.place(value - size) : floor,
  });

  const points = chart.series.map(({ steps, values, spreads, pointLabels }, series) =>
    values.flatMap((value, index): Point[] => {
      if (!isDrawn(value)) return [];
      const step = isBar ? index : (steps[index] ?? 0);
      const spread = spreads?.[index];
      return [
        {
          ...(hasCategories ? inCategory(step, series) : onAxis(step)),
          y: y.place(value),
          series,
          value,
          followsGap: !isDrawn(values[index - 1] ?? null),
          label: pointLabels?.[index],
          spread: spread === undefined ? undefined : spreadOf(value, spread),
        },
      ];
    }),
  );
  const xTicks = hasCategories
    ? chart.categories.map((label, index) => ({ at: centre(index), label }))
    : x.ticks;
  const zero = chart.isLogScale ? floor : y.place(0);
  return { points, xTicks, yTicks: y.ticks, band, barWidth, zero, stepAt: x.valueAt };
}

function axis(values: number[], start: number, end: number, tickGap: number, isLog: boolean) {
  const warp = isLog ? Math.log10 : (value: number) => value;
  let low = values.reduce((least, value) => Math.min(least, warp(value)), Infinity);
  let high = values.reduce((most, value) => Math.max(most, warp(value)), -Infinity);
  if (!values.length) [low, high] = [0, 1];
  if (low === high) [low, high] = [low - (Math.abs(low) / 10 || 1), high + (Math.abs(high) / 10 || 1)];
  const place = (value: number) => start + ((warp(value) - low) / (high - low)) * (end - start);

  const count = Math.max(4, Math.abs(end - start) / tickGap); // Fewer can round down to a lone tick.
  const decades = roundValues(low, high, count).filter(Number.isInteger);
  const logTicks = () =>
    decades.length > 1 ? decades.map((power) => 10 ** power) : roundValues(10 ** low, 10 ** high, count);
  return {
    place,
    valueAt: (at: number) => low + ((at - start) / (end - start)) * (high - low),
    ticks: (isLog ? logTicks() : roundValues(low, high, count)).map((value) => ({
      at: place(value),
      label: tickLabel(value),
    })),
  };
}

/** About `count` multiples of 1, 2 or 5 times a power of ten. */
function roundValues(low: number, high: number, count: number): number[] {
  const rough = (high - low) / count;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * 1.4 >= rough / power) ?? 10);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, index) => (first + index) * step);
}

function tickLabel(value: number): string {
  const size = Math.abs(value);
  if (size && (size < 1e-3 || size >= 1e15)) return Number(value.toPrecision(3)).toExponential();
  return value.toLocaleString(undefined, { notation: "compact", maximumSignificantDigits: 5 });
}
