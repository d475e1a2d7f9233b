import { useEffect, useEffectEvent, useRef } from "react";
import { useThreadState } from "../state/context";

/** Files and connections have no events of their own. They change only while a tool runs. */
export function useAfterTools(refetch: () => Promise<unknown>) {
  const lastEnded = useThreadState(
    ({ items }) =>
      items.findLast((item) => item.__typename === "ToolCall" && item.status !== "IN_PROGRESS")?.id,
  );
  const seen = useRef(lastEnded);
  const read = useEffectEvent(() => refetch().catch(() => {})); // The query's own `error` shows it.
  useEffect(() => {
    if (seen.current !== lastEnded) void read();
    seen.current = lastEnded;
  }, [lastEnded]);
}
