import "./markdown.css";
import { ImageOff } from "lucide-react";
import { memo } from "react";
import ReactMarkdown, { type Components } from "react-markdown";
import remarkGfm from "remark-gfm";
import { Boundary } from "../ui/Boundary";
import { CodeBlock } from "./CodeBlock";

const PLUGINS = [remarkGfm];

const Link: Components["a"] = ({ href, children }) =>
  href ? (
    <a href={href} title={href} target="_blank" rel="noreferrer">
      {children}
    </a>
  ) : (
    children
  );

// react-markdown shows HTML as text, and empties a URL whose scheme could run code.
const COMPONENTS: Components = {
  a: Link,
  // Loading an image would tell its host whatever the model was led to put in the URL.
  img: ({ src, alt }) => (
    <Link href={src}>
      <ImageOff /> {alt || "Image"}
    </Link>
  ),
  input: ({ checked }) => <input type="checkbox" checked={checked} aria-label="Done" disabled />,
  pre: ({ node }) => <CodeBlock node={node} />,
  table: ({ children }) => (
    <div className="table" role="group" aria-label="Table" tabIndex={0}>
      <table>{children}</table>
    </div>
  ),
};

const Part = memo(function Part({ text }: { text: string }) {
  return (
    // Thousands of nested quotes, for one, overflow the stack.
    <Boundary fallback={<p>{text}</p>}>
      <ReactMarkdown remarkPlugins={PLUGINS} components={COMPONENTS}>
        {text}
      </ReactMarkdown>
    </Boundary>
  );
});

export function Markdown({ text, isStreaming = false }: { text: string; isStreaming?: boolean }) {
  return (
    <div className="markdown" dir="auto">
      {(isStreaming ? parts(text) : [text]).map((part, index) => (
        <Part key={index} text={part} />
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
