import "./markdown.css";
import { memo } from "react";
import ReactMarkdown, { type Components, defaultUrlTransform } from "react-markdown";
import remarkGfm from "remark-gfm";
import { Boundary } from "../ui/Boundary";
import { CodeBlock } from "./CodeBlock";
import { isFileAddress, ReplyImage, ReplyLink } from "./links";

const PLUGINS = [remarkGfm];

type Links = Pick<Components, "a" | "img">;

const REPLY_LINKS: Links = { a: ReplyLink, img: ReplyImage };

// react-markdown shows HTML as text, and empties a URL whose scheme could run code. A file's address is
// spared, because it is only ever looked up, and never given to the browser.
const safeAddress = (address: string) => (isFileAddress(address) ? address : defaultUrlTransform(address));

const COMPONENTS: Components = {
  input: ({ checked }) => <input type="checkbox" checked={checked} aria-label="Done" disabled />,
  pre: ({ node }) => <CodeBlock node={node} />,
  table: ({ children }) => (
    <div className="table" role="group" aria-label="Table" tabIndex={0}>
      <table>{children}</table>
    </div>
  ),
};

const Part = memo(function Part({ text, links }: { text: string; links: Links }) {
  return (
    // Thousands of nested quotes, for one, overflow the stack.
    <Boundary fallback={<p>{text}</p>}>
      <ReactMarkdown
        remarkPlugins={PLUGINS}
        components={{ ...COMPONENTS, ...links }}
        urlTransform={safeAddress}
      >
        {text}
      </ReactMarkdown>
    </Boundary>
  );
});

interface Props {
  text: string;
  isStreaming?: boolean;
  links?: Links;
}

export function Markdown({ text, isStreaming = false, links = REPLY_LINKS }: Props) {
  return (
    <div className="markdown" dir="auto">
      {(isStreaming ? parts(text) : [text]).map((part, index) => (
        <Part key={index} text={part} links={links} />
      ))}
    </div>
  );
}

/** Cuts text where a top-level block starts, so that only the last part is parsed again as it grows. */
function parts(text: string): string[] {
  const starts = [0];
  let fence = "";
  for (const { 1: mark, index } of text.matchAll(/^ *(`{3,}|~{3,})|\n\n(?=[^\s\d*+-])/gm)) {
    if (!mark && !fence) starts.push(index);
    else if (mark && !fence) fence = mark;
    else if (mark?.startsWith(fence)) fence = "";
  }
  return starts.map((start, index) => text.slice(start, starts[index + 1]));
}
