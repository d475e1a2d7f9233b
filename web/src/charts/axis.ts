export interface Scale {
  /** The length in pixels that is wanted between two ticks. */
  tickGap: number;
  isLog: boolean;
  /** No tick is a fraction, as no step of a run is. */
  isWhole?: boolean;
}

/** Spreads `values` over the pixels from `start` to `end`. */
export function axis(values: number[], start: number, end: number, { tickGap, isLog, isWhole }: Scale) {
  const warp = isLog ? Math.log10 : (value: number) => value;
  let low = values.reduce((least, value) => Math.min(least, warp(value)), Infinity);
  let high = values.reduce((most, value) => Math.max(most, warp(value)), -Infinity);
  if (!values.length) [low, high] = [0, 1];
  const isLone = low === high;
  if (isLone) [low, high] = [low - (Math.abs(low) / 10 || 1), high + (Math.abs(high) / 10 || 1)];
  const place = (value: number) => start + ((warp(value) - low) / (high - low)) * (end - start);

  function tickValues() {
    if (isLone && isWhole) return values.slice(0, 1);
    const count = Math.max(4, Math.abs(end - start) / tickGap); // Fewer can round down to a lone tick.
    const round = roundValues(low, high, count);
    if (!isLog) return isWhole ? round.filter(Number.isInteger) : round;
    const decades = round.filter(Number.isInteger);
    return decades.length > 1
      ? decades.map((power) => Number(`1e${power}`))
      : roundValues(10 ** low, 10 ** high, count);
  }

  const ticks = tickValues();
  return {
    place,
    valueAt: (at: number) => low + ((at - start) / (end - start)) * (high - low),
    ticks: tickLabels(ticks).map((label, index) => ({ at: place(ticks[index]!), label })),
  };
}

/** About `count` multiples of 1, 2 or 5 times a power of ten, without the noise of binary fractions. */
function roundValues(low: number, high: number, count: number): number[] {
  const rough = (high - low) / count;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * 1.4 >= rough / power) ?? 10);
  const first = Math.ceil(low / step);
  const multiples = Array.from({ length: Math.floor(high / step) - first + 1 }, (_, index) => first + index);
  return [...new Set(multiples.map((multiple) => Number((multiple * step).toPrecision(15))))];
}

/** Each label is exact, so no two are alike. "1.5M" is used only where all of the axis is that short. */
function tickLabels(values: number[]): string[] {
  const isRound = values.every((value) => Number(value.toPrecision(3)) === value);
  const sizes = values.filter(Boolean).map(Math.abs);
  const needsPowers = sizes.some((size) => size >= 1e15 || size < 1e-4) || sizes.every((size) => size < 1e-3);
  const notation = isRound ? "compact" : "standard";
  return values.map((value) =>
    value && needsPowers
      ? value.toExponential()
      : value.toLocaleString(undefined, { notation, maximumSignificantDigits: 15 }),
  );
}

/** Widens a dragged range to the nearest of `steps`, so that it is never empty. Null if it lies beside them. */
export function snapToSteps(steps: number[], from: number, to: number): [number, number] | null {
  const sorted = steps.toSorted((a, b) => a - b);
  const first = sorted.findLast((step) => step <= from) ?? sorted[0];
  const last = sorted.find((step) => step >= to) ?? sorted.at(-1);
  return first === undefined || last === undefined || first === last ? null : [first, last];
}
