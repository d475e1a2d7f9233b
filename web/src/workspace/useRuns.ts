import { useQuery } from "@apollo/client/react";
import { useRef } from "react";
import { RunsDocument } from "../generated/graphql";

const POLL_MS = 10_000;
const TICKED_AT_FIRST = 6;

/** Which runs the user has put on the panels, or taken off. */
export type Ticks = Record<string, boolean>;

/** Trackers have no stream, so the newest runs are read again while they are in view. */
export function useRuns(projectId: string, ticks: Ticks) {
  const hasPaged = useRef(false);
  const { data, error, fetchMore } = useQuery(RunsDocument, {
    variables: { projectId },
    fetchPolicy: "cache-and-network",
    nextFetchPolicy: "cache-first",
    pollInterval: POLL_MS,
    skipPollAttempt: () => document.hidden || hasPaged.current,
  });
  return {
    runs: data?.runs,
    ticked: data?.runs?.nodes.filter(({ id }, index) => ticks[id] ?? index < TICKED_AT_FIRST) ?? [],
    error,
    fetchMore: (options: { variables: { after: string | null } }) => {
      hasPaged.current = true;
      return fetchMore(options);
    },
  };
}
