export interface Range {
  start: number;
  end: number;
}

/** Each pattern's groups are Markdown's own signs. */
const SIGNS = [
  /(```+\w*)/dg,
  /(!?\[)[^\]]*(\]\([^)\s]*\)?)/dg,
  /(?:^|[.:!?|`] )(#{1,6} )|\s(#{2,6} )/dg,
  /(\|(?: ?(?::?-{2,}:?|:-:) ?\|)+)/dg,
  /(?<![\w*])(\*{1,3}|~~)(?=[^\s*]).*?[^\s*](\1)(?![\w*])/dg,
  /(?<!\w)(_{1,2})(?=[^\s_]).*?[^\s_](\1)(?!\w)/dg,
  // A cut can leave one half of a pair.
  /(?<=[^\s*])(\*\*)(?![\w*])|(?<![\w*])(\*\*)(?=[^\s*])/dg,
];
const CODE = /(?<!`)`[^`]+`(?!`)/g;

/**
 * Takes Markdown's signs out of an excerpt of a reply, and moves `marked` with its words. A parser would not
 * do, because an excerpt has lost its line breaks and can start or end anywhere.
 */
export function withoutMarkdown(excerpt: string, marked: Range[] = []): { text: string; marked: Range[] } {
  const isKept = Array<boolean>(excerpt.length).fill(true);
  for (const pattern of SIGNS)
    for (const { indices } of excerpt.matchAll(pattern))
      for (const sign of indices!.slice(1)) if (sign) isKept.fill(false, ...sign);
  for (const { 0: code, index } of excerpt.matchAll(CODE))
    isKept.fill(false, index, index + code.length).fill(true, index + 1, index + code.length - 1);
  for (const { start, end } of marked) isKept.fill(true, start, end);

  const keptBefore = (end: number) => isKept.slice(0, end).filter(Boolean).length;
  return {
    text: excerpt
      .split("")
      .filter((_, index) => isKept[index])
      .join(""),
    marked: marked.map(({ start, end }) => ({ start: keptBefore(start), end: keptBefore(end) })),
  };
}
