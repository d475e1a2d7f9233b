import { toJsxRuntime } from "hast-util-to-jsx-runtime";
import { common, createLowlight } from "lowlight";
import type { ReactElement } from "react";
import { Fragment, jsx, jsxs } from "react/jsx-runtime";

const LONGEST = 20_000;
const lowlight = createLowlight(common);

export default function Highlighted({ code, language }: { code: string; language: string }) {
  if (code.length > LONGEST || !lowlight.registered(language)) return <>{code}</>;
  return toJsxRuntime(lowlight.highlight(language, code), { Fragment, jsx, jsxs }) as ReactElement;
}
