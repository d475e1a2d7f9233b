import { useEffect } from "react";
import { useLayout, useSession } from "../state/context";

/** Props for an element that stands for a run: it lights up with the run, and lights it up elsewhere. */
export function useRunHighlight(runId: string | null | undefined) {
  const { layout } = useSession();
  const isHighlighted = useLayout(({ highlightedRunId }) => !!runId && highlightedRunId === runId);

  // An element that is removed under the pointer gets no event for leaving.
  useEffect(() => {
    return () =>
      layout.setState((state) => (state.highlightedRunId === runId ? { highlightedRunId: null } : state));
  }, [layout, runId]);

  if (!runId) return {};
  const on = () => layout.setState({ highlightedRunId: runId });
  const off = () => layout.setState({ highlightedRunId: null });
  return {
    "data-highlighted": isHighlighted,
    onPointerEnter: on,
    onPointerLeave: off,
    onFocus: on,
    onBlur: off,
  };
}
