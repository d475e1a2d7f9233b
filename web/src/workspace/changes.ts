import { createContext, use, useEffect, useState } from "react";
import { TrackerEventsDocument } from "../generated/graphql";
import { resubscribing } from "../shell/freshness";
import { useSession } from "../state/context";
import { useIsVisible } from "../ui/hooks";

const NONE = { runs: 0, traces: 0, evaluations: 0 };

export type Kind = keyof typeof NONE;

export const ChangesContext = createContext(NONE);

/** A number that rises each time that the project's things of this kind should be read again. */
export const useChanges = (kind: Kind) => use(ChangesContext)[kind];

/**
 * Follows `trackerEvents` while the page is in view, for `ChangesContext`. Each subscription begins by saying
 * that everything changed, which makes up for whatever was missed before it.
 */
export function useTrackerEvents(projectId: string | null) {
  const { api } = useSession();
  const isVisible = useIsVisible();
  const [changes, setChanges] = useState(NONE);
  const [error, setError] = useState<unknown>();

  useEffect(() => {
    if (!projectId || !isVisible) return;
    const subscription = resubscribing(() => api.subscribe(TrackerEventsDocument, { projectId })).subscribe({
      next: (event) => {
        setError(undefined);
        setChanges(({ runs, traces, evaluations }) => ({
          runs: runs + +event.runs,
          traces: traces + +event.traces,
          evaluations: evaluations + +event.evaluations,
        }));
      },
      error: setError,
    });
    return () => subscription.unsubscribe();
  }, [api, projectId, isVisible]);
  return { changes, error };
}
