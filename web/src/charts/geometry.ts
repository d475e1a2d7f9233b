import type { ItemOf } from "../state/thread";

type Chart = ItemOf<"Chart">;
export type Series = Omit<Chart["series"][number], "__typename">;
export type ChartData = Pick<
  Chart,
  "title" | "chartKind" | "xLabel" | "yLabel" | "isLogScale" | "categories"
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
}

export const MARGIN = { top: 10, right: 14, bottom: 26, left: 50 };

export function layOut(chart: ChartData, width: number, height: number) {
  const isBar = chart.chartKind === "BAR";
  const isDrawn = (value: number | null): value is number =>
    value !== null && (!chart.isLogScale || value > 0);
  const values = chart.series.flatMap((series) => series.values.filter(isDrawn));
  const y = axis(isBar ? [0, ...values] : values, height - MARGIN.bottom, MARGIN.top, 45, chart.isLogScale);
  const steps = chart.series.flatMap((series) => series.steps);
  const x = axis(steps, MARGIN.left, width - MARGIN.right, 90, false);

  const band = (width - MARGIN.left - MARGIN.right) / chart.categories.length;
  const barWidth = Math.min(48, (band * 0.8) / chart.series.length);
  const centre = (category: number) => MARGIN.left + band * (category + 0.5);

  const points = chart.series.map(({ steps, values }, series) =>
    values.flatMap((value, index): Point[] => {
      if (!isDrawn(value)) return [];
      const step = steps[index] ?? 0;
      const place = isBar
        ? {
            x: centre(index) + barWidth * (series - (chart.series.length - 1) / 2),
            where: chart.categories[index] ?? "",
          }
        : { x: x.place(step), where: `${chart.xLabel} ${step}` };
      return [
        { ...place, y: y.place(value), series, value, followsGap: !isDrawn(values[index - 1] ?? null) },
      ];
    }),
  );
  const xTicks = isBar ? chart.categories.map((label, index) => ({ at: centre(index), label })) : x.ticks;
  return { points, xTicks, yTicks: y.ticks, band, barWidth, zero: y.place(0), stepAt: x.valueAt };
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
