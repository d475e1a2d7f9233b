import { Activity } from "lucide-react";
import { useRunHighlight } from "../charts/highlight";
import type { RunFragment } from "../generated/graphql";
import { useSession } from "../state/context";
import { Empty } from "../ui/Empty";
import { Facts } from "../ui/Facts";
import { Fold } from "../ui/Fold";
import { Problem } from "../ui/Form";
import { formatEnum, formatNumber, formatTime } from "../ui/format";
import { NextPage } from "../ui/More";
import { Ask } from "./Ask";
import { type Ticks, useRuns } from "./useRuns";

export function Runs({
  projectId,
  ticks,
  onTick,
}: {
  projectId: string;
  ticks: Ticks;
  onTick: (ticks: Ticks) => void;
}) {
  const { runs, ticked, error, fetchMore } = useRuns(projectId, ticks);
  const colours = useSession().palette.colours(ticked.map(({ id }) => id));
  if (runs?.nodes.length === 0)
    return (
      <Empty icon={Activity}>
        No runs yet. Log them from a training script, or with <code>antiphon import</code>.
      </Empty>
    );
  return (
    <>
      <Problem error={error} />
      <ul className="entries">
        {runs?.nodes.map((run) => (
          <Run
            key={run.id}
            run={run}
            colour={colours[ticked.indexOf(run)]}
            onTick={(isTicked) => onTick({ ...ticks, [run.id]: isTicked })}
          />
        ))}
      </ul>
      <NextPage of={runs} fetchMore={fetchMore} />
    </>
  );
}

function Run({
  run,
  colour,
  onTick,
}: {
  run: RunFragment;
  colour?: string;
  onTick: (isTicked: boolean) => void;
}) {
  const { id, name, state, startedAt, summary, config } = run;
  const metrics = summary.map(({ metric, value }): [string, string] => [metric, formatNumber(value)]);
  return (
    <li {...useRunHighlight(id)}>
      <input
        type="checkbox"
        aria-label={`Show ${name} on the panels`}
        title="Show on the panels"
        checked={colour !== undefined}
        style={{ accentColor: colour }}
        onChange={(event) => onTick(event.target.checked)}
      />
      <Fold
        summary={
          <>
            <span className="two-lines">
              <strong>{name}</strong>
              <small>{metrics.map((pair) => pair.join(" ")).join(" · ")}</small>
            </span>
            {state !== "FINISHED" && (
              <span className={`badge ${state === "RUNNING" ? "accent" : "warning"}`}>
                {formatEnum(state)}
              </span>
            )}
          </>
        }
      >
        <Facts
          entries={[["started", formatTime(startedAt)], ...metrics, ...Object.entries(config as object)]}
        />
      </Fold>
      <Ask about={name} input={{ runId: id }} />
    </li>
  );
}
