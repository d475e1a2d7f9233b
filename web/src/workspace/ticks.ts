import type { Api } from "../api/api";
import { OneRunDocument, RunKeysDocument, RunsDocument } from "../generated/graphql";
import { useSession } from "../state/context";
import { useChanges } from "./changes";
import { pagesOf, readList } from "./lists";
import { useReading } from "./useReading";

const TICKED_AT_FIRST = 6;

/** Which runs the user has put on the panels, or taken off. Of the others, the newest few are on. */
export type Ticks = Record<string, boolean>;

function tickedIds(newest: { id: string }[], ticks: Ticks): string[] {
  return [...new Set([...newest.map(({ id }) => id), ...Object.keys(ticks)])].filter(
    (id) => ticks[id] ?? true,
  );
}

/** Null if the run was deleted. */
export async function readRun(api: Api, id: string) {
  const { node } = await api.query(OneRunDocument, { id });
  return node?.__typename === "Run" ? node : null;
}

/** Null until it is known which runs are the newest. */
export function useTickedIds(projectId: string, ticks: Ticks): string[] | null {
  const { api } = useSession();
  const { value, error } = useReading([useChanges("runs")], () =>
    readList(pagesOf(api, RunKeysDocument, { projectId }), TICKED_AT_FIRST),
  );
  return value || error ? tickedIds(value?.nodes ?? [], ticks) : null;
}

/** They are read apart from the list of runs, so that no filter or page hides one. */
export function useTickedRuns(projectId: string, ticks: Ticks) {
  const { api } = useSession();
  return useReading([useChanges("runs"), ticks], async () => {
    const { nodes } = await readList(pagesOf(api, RunsDocument, { projectId }), TICKED_AT_FIRST);
    const runs = tickedIds(nodes, ticks).map(
      async (id) => nodes.find((run) => run.id === id) ?? readRun(api, id),
    );
    return (await Promise.all(runs)).filter((run) => run !== null);
  });
}
