import { createContext, use } from "react";
import type { ReportFragment } from "../generated/graphql";
import {
  type ImageProps,
  isFileAddress,
  type LinkProps,
  OutsideImage,
  OutsideLink,
  Unreachable,
} from "../transcript/links";
import { Markdown } from "../transcript/Markdown";

const FiguresContext = createContext<ReportFragment["figures"]>([]);
const LINKS = { a: ReportLink, img: ReportImage };

/** A report has no workspace, so its addresses must never be looked up in the open conversation's. */
export function ReportText({ report }: { report: ReportFragment }) {
  return (
    <FiguresContext value={report.figures}>
      <Markdown text={report.text} links={LINKS} />
    </FiguresContext>
  );
}

function ReportLink({ href, children }: LinkProps) {
  const figure = useFigure(href);
  if (!isFileAddress(href)) return <OutsideLink href={href}>{children}</OutsideLink>;
  if (!figure) return <Unreachable why="this file is not in the report">{children}</Unreachable>;
  return (
    <a href={figure.url} download>
      {children}
    </a>
  );
}

function ReportImage({ src, alt }: ImageProps) {
  const figure = useFigure(src);
  if (figure) return <img src={figure.url} alt={alt || figure.source} />;
  if (!isFileAddress(src)) return <OutsideImage src={src} alt={alt} />;
  return <Unreachable why="this figure is not in the report">{alt || src}</Unreachable>;
}

function useFigure(address = "") {
  const wanted = percentDecoded(address);
  return use(FiguresContext).find(({ source }) => source === wanted);
}

function percentDecoded(address: string): string {
  try {
    return decodeURIComponent(address);
  } catch {
    return address;
  }
}
