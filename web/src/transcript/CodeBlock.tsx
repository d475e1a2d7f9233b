import { Copy } from "lucide-react";
import { lazy, Suspense } from "react";
import type { ExtraProps } from "react-markdown";
import { useSession } from "../state/context";
import { IconButton } from "../ui/IconButton";

// The grammars are large, so they load with the first block of code. If they cannot, it stays plain.
const Highlighted = lazy(() =>
  import("./Highlighted").catch(() => ({ default: ({ code }: { code: string }) => <>{code}</> })),
);

export function CodeBlock({ node }: ExtraProps) {
  const { toasts } = useSession();
  const [element] = node?.children ?? [];
  if (element?.type !== "element") return null;
  const code = element.children.map((child) => ("value" in child ? child.value : "")).join("");
  const language = /language-(\S+)/.exec(String(element.properties.className))?.[1] ?? "text";

  return (
    <div className="code">
      <div>
        <span>{language}</span>
        <IconButton icon={Copy} label="Copy code" onClick={() => toasts.copy(code, "Code")} />
      </div>
      <pre tabIndex={0}>
        <Suspense fallback={code}>
          <Highlighted code={code} language={language} />
        </Suspense>
      </pre>
    </div>
  );
}
