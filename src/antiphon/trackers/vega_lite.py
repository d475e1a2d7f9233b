"""A chart as a Vega-Lite specification that needs nothing else to draw."""

from collections.abc import Callable
from typing import Any

from antiphon.trackers.charts import Chart, ChartKind


def vega_lite(chart: Chart, run_id: Callable[[str], str]) -> dict[str, Any]:
    """Names of runs and metrics are only ever data or titles, never field names or expressions."""
    is_line = chart.kind is ChartKind.LINE
    rows = [
        {
            "series": series.label,
            "runId": run_id(series.run_key) if series.run_key else None,
            "x": x,
            # A log scale has no place for zero or less, and one such value would blank the whole chart.
            "y": None if chart.is_log_scale and y is not None and y <= 0 else y,
        }
        for series in chart.series
        for x, y in zip(series.steps if is_line else chart.categories, series.values, strict=True)
    ]
    in_given_order = {"type": "nominal", "sort": None}
    encoding: dict[str, Any] = {
        "x": {"field": "x", "title": chart.x_label},
        "y": {"field": "y", "title": chart.y_label, "type": "quantitative"},
        "color": {"field": "series", "title": None, **in_given_order},
    }
    if is_line:
        # A line of one point has no length.
        has_lone_point = any(len(series.values) == 1 for series in chart.series)
        mark = {"type": "line", "invalid": "break-paths-show-domains", "point": has_lone_point}
        encoding["x"]["type"] = "quantitative"
        encoding["y"]["scale"] = {"type": "log"} if chart.is_log_scale else {"zero": False}
    else:
        mark = {"type": "bar"}
        encoding["x"] |= {**in_given_order, "axis": {"labelAngle": 0}}
        encoding["xOffset"] = {"field": "series", **in_given_order}
    return {
        "$schema": "https://vega.github.io/schema/vega-lite/v6.json",
        "title": chart.title,
        "width": "container",
        "data": {"values": rows},
        "mark": mark | {"tooltip": True},
        "encoding": encoding,
    }
