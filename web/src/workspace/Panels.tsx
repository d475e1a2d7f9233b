import { ChartLine, ZoomIn, ZoomOut } from "lucide-react";
import { useMemo, useRef, useState } from "react";
import { Chart } from "../charts/Chart";
import type { ChartData, Series } from "../charts/geometry";
import { HistoryDocument, type PanelInput, type RunFragment } from "../generated/graphql";
import { useSession } from "../state/context";
import { Empty } from "../ui/Empty";
import { Field, Form, Problem, type Values } from "../ui/Form";
import { IconButton } from "../ui/IconButton";
import { useKept } from "../ui/kept";
import { More } from "../ui/More";
import { Ask } from "./Ask";
import { systemLast } from "./metrics";
import { type Ticks, useTickedRuns } from "./ticks";
import { useReading } from "./useReading";

const AT_A_TIME = 4;
const NO_SERIES: Series[] = [];

type Range = Pick<PanelInput, "firstStep" | "lastStep">;

/** A panel for each metric of the ticked runs. */
export function Panels({ projectId, ticks }: { projectId: string; ticks: Ticks }) {
  const { value: runs, error } = useTickedRuns(projectId, ticks);
  const ticked = runs ?? [];
  const [count, setCount] = useState(AT_A_TIME);
  const metrics = [...new Set(ticked.flatMap(({ summary }) => summary.map(({ metric }) => metric)))].sort(
    systemLast,
  );
  if (runs && !metrics.length && !error)
    return <Empty icon={ChartLine}>Tick runs that have metrics to draw them here.</Empty>;
  return (
    <>
      <Problem error={error} />
      <div className="panels">
        {metrics.slice(0, count).map((metric) => (
          <Panel
            key={metric}
            projectId={projectId}
            metric={metric}
            runs={ticked.filter(({ summary }) => summary.some((last) => last.metric === metric))}
          />
        ))}
      </div>
      {count < metrics.length && (
        <More cursor={String(count)} load={() => Promise.resolve(setCount(count + AT_A_TIME))} />
      )}
    </>
  );
}

function Panel({ projectId, metric, runs }: { projectId: string; metric: string; runs: RunFragment[] }) {
  const [range, setRange] = useKept<Range | null>(`zoom.${projectId}.${metric}`, null);
  const [isChoosing, setChoosing] = useState(false);
  const zoomButton = useRef<HTMLButtonElement>(null);
  const { series, error } = useSeries(metric, runs, range);
  const title = range ? `${metric}, steps ${range.firstStep}–${range.lastStep}` : metric;
  const chart = useMemo<ChartData>(
    () => ({
      title,
      chartKind: "LINE",
      xLabel: "step",
      yLabel: title,
      isLogScale: false,
      isLogX: false,
      categories: [],
      series,
    }),
    [title, series],
  );

  function endChoosing(chosen: Range | null) {
    setRange(chosen);
    setChoosing(false);
    zoomButton.current?.focus();
  }

  return (
    <Chart
      chart={chart}
      onRange={(firstStep, lastStep) => setRange({ firstStep, lastStep })}
      actions={
        <>
          {range && <IconButton icon={ZoomOut} label="Show all steps" onClick={() => endChoosing(null)} />}
          <IconButton
            ref={zoomButton}
            icon={ZoomIn}
            label="Choose steps"
            aria-expanded={isChoosing}
            onClick={() => setChoosing(!isChoosing)}
          />
          <Ask
            about={title}
            input={{ panel: { title, metrics: [metric], runIds: runs.map(({ id }) => id), ...range } }}
          />
        </>
      }
    >
      {isChoosing && <StepsForm series={series} onChoose={endChoosing} onCancel={() => endChoosing(range)} />}
      <Problem error={error} />
      {range && series.length > 0 && series.every(({ steps }) => !steps.length) && (
        <p className="none">No run has a value at these steps.</p>
      )}
    </Chart>
  );
}

/** It zooms without a drag, for a keyboard or a small screen. */
function StepsForm(props: { series: Series[]; onChoose: (range: Range) => void; onCancel: () => void }) {
  const steps = props.series.flatMap(({ steps }) => steps).sort((a, b) => a - b);
  function choose({ text }: Values) {
    const ends = [Number(text("first")), Number(text("last"))];
    props.onChoose({ firstStep: Math.min(...ends), lastStep: Math.max(...ends) });
  }
  return (
    <Form className="zoom" submit="Zoom" onSubmit={choose} onCancel={props.onCancel}>
      <div className="fields">
        <Field label="First step">
          <input name="first" type="number" step="any" defaultValue={steps[0]} required autoFocus />
        </Field>
        <Field label="Last step">
          <input name="last" type="number" step="any" defaultValue={steps.at(-1)} required />
        </Field>
      </div>
    </Form>
  );
}

/** A history is read again only when its last point has changed. */
function useSeries(metric: string, runs: RunFragment[], range: Range | null) {
  const { api } = useSession();
  const progress = runs.map(({ id, name, summary }) => [
    id,
    name,
    summary.find((last) => last.metric === metric),
  ]);
  const { value: series = NO_SERIES, error } = useReading([progress, range], () =>
    Promise.all(
      runs.map(async ({ id: runId, name: label }): Promise<Series> => {
        const { node } = await api.query(HistoryDocument, { runId, metric, ...range });
        return { label, runId, steps: [], values: [], ...(node?.__typename === "Run" && node.history) };
      }),
    ),
  );
  return { series, error };
}
