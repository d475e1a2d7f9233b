import { useEffect, useEffectEvent, useRef } from "react";
import { useThreadState } from "../state/context";

export const useLastEndedTool = () =>
  useThreadState(
    ({ items }) =>
      items.findLast((item) => item.__typename === "ToolCall" && item.status !== "IN_PROGRESS")?.id,
  );

/** Files and connections have no events of their own. The agent changes them only with a tool. */
export function useAfterTools(refetch: () => Promise<unknown>) {
  const lastEnded = useLastEndedTool();
  const seen = useRef(lastEnded);
  const read = useEffectEvent(() => refetch().catch(() => {})); // The query's own `error` shows it.
  useEffect(() => {
    if (seen.current !== lastEnded) void read();
    seen.current = lastEnded;
  }, [lastEnded]);
}
