import asyncio
import math
import time
from contextlib import aclosing, asynccontextmanager
from datetime import UTC, datetime

import pytest

from antiphon.settings.trackers import TrackerSettings
from antiphon.trackers.mlflow.api import MlflowApi
from antiphon.trackers.mlflow.tracker import MlflowTracker, find_experiment
from antiphon.trackers.queries import Condition, Operator, Order, Query, Value
from antiphon.trackers.scanning import finder_of
from antiphon.trackers.series import StepRange
from antiphon.trackers.tracker import TrackerError
from antiphon.trackers.values import Point, RunState, Score

pytestmark = [pytest.mark.anyio, pytest.mark.once]


@pytest.fixture
async def open_experiment(mlflow):
    async with aclosing(MlflowApi("lab", TrackerSettings(**mlflow.settings))) as api:

        async def opened(name):
            return MlflowTracker(api, await find_experiment(api, name), points_a_page=250)

        yield opened


async def run_named(tracker, name):
    return (await tracker.search_runs(name, 1))[0]


async def test_runs_come_in_pages_newest_first(open_experiment):
    tracker = await open_experiment("spirals")
    first = await tracker.runs(2)
    second = await tracker.runs(2, first.next)
    assert [(run.name, run.state) for run in [*first.entries, *second.entries]] == [
        ("still going", RunState.RUNNING),
        ("diverged", RunState.FAILED),
        ("baseline", RunState.FINISHED),
    ]
    assert second.next is None
    assert second.entries[0].config == {"lr": "0.1", "optimizer": "sgd"}
    assert second.entries[0].summary == {"train/loss": Point(899, 1 / 900)}


async def test_runs_and_traces_are_filtered_sorted_and_counted(open_experiment):
    finder = finder_of(await open_experiment("spirals"))
    ended = Condition("state", Operator.NOT_EQUALS, [Value.of("running")])
    page = await finder.runs(Query([ended], Order("name")), 10)
    assert [run.name for run in page.entries] == ["baseline", "diverged"]
    # MLflow keeps the rate as the text "0.1".
    assert await finder.count_runs(Query([Condition("config.lr", Operator.AT_MOST, [Value.of(0.1)])])) == 1
    for index, count in ("main", 1), ("other", 0):
        wanted = Condition("attribute.index", Operator.EQUALS, [Value.of(index)])
        assert await finder.count_traces(Query([wanted])) == count


async def test_a_history_is_read_across_pages(open_experiment):
    tracker = await open_experiment("spirals")
    run = await run_named(tracker, "baslein")
    whole = await tracker.history(run.key, "train/loss", StepRange())
    assert whole.steps.tolist() == list(range(900))
    part = await tracker.history(run.key, "train/loss", StepRange(599, 601))
    assert part.values.tolist() == [1 / 600, 50, 1 / 602]
    assert not await tracker.history(run.key, "no such metric", StepRange())


async def test_zero_infinity_and_nan_come_back_as_they_were_logged(open_experiment):
    tracker = await open_experiment("spirals")
    history = await tracker.history((await run_named(tracker, "diverged")).key, "train/loss", StepRange())
    assert history.values[:3].tolist() == [0, math.inf, -math.inf]
    assert math.isnan(history.values[3])


async def test_polling_sees_each_new_point_once_and_then_the_end(mlflow, open_experiment):
    experiment = mlflow.call("experiments/create", name="live")["experiment_id"]
    key = mlflow.call("runs/create", experiment_id=experiment, start_time=1)["run"]["info"]["run_id"]
    tracker = await open_experiment("live")
    cursor = None
    for steps in range(0), range(250), range(0), range(250, 253), range(253, 600):
        points = [{"key": "loss", "value": 1, "step": step, "timestamp": step} for step in steps]
        mlflow.call("runs/log-batch", run_id=key, metrics=points)
        new, cursor = await tracker.new_points(key, "loss", cursor)
        assert new.steps.tolist() == list(steps)

    since = datetime.now(UTC)
    assert [run.state for run in await tracker.runs_active_since(since)] == [RunState.RUNNING]
    mlflow.call("runs/update", run_id=key, status="FAILED", end_time=int(time.time() * 1000))
    assert [run.state for run in await tracker.runs_active_since(since)] == [RunState.FAILED]
    assert await tracker.runs_active_since(datetime(2999, 1, 1, tzinfo=UTC)) == []


async def test_a_trace_has_its_spans(open_experiment):
    tracker = await open_experiment("spirals")
    [trace] = (await tracker.traces(10)).entries
    assert await tracker.trace(trace.key) == trace
    outer, inner = await tracker.spans(trace.key)
    assert (trace.name, trace.has_failed) == ("answer", False)
    assert (outer.kind, outer.inputs, outer.outputs) == ("CHAIN", {"question": "héllo"}, "42")
    assert (outer.parent_key, inner.parent_key) == (None, outer.key)
    assert (inner.inputs, inner.attributes) == ({"terms": [1, None, 2.5, True]}, {"index": "main"})
    assert (outer.error, inner.error) == (None, "ValueError: no such page")


async def test_an_example_is_the_same_one_in_each_evaluation(open_experiment):
    tracker = await open_experiment("sums")
    recorded, always_four = (await tracker.evaluations(10)).entries
    assert always_four.scores == {"exact": pytest.approx(1 / 3)}
    assert await tracker.evaluation(recorded.key) == recorded
    assert await tracker.evaluation((await run_named(tracker, "not an evaluation")).key) is None

    first = await tracker.examples(recorded.key, 2)
    examples = [*first.entries, *(await tracker.examples(recorded.key, 2, first.next)).entries]
    longest = max(examples, key=lambda example: len(example.inputs["question"]))
    assert longest.inputs["question"].endswith("And 5+5?")
    assert (longest.prediction, longest.expected) == ("10", {"expected_response": "10"})
    assert longest.scores == [Score("exact", True, "Compared as text.")]

    other = await tracker.example(always_four.key, longest.key)
    assert other.prediction == "4"
    assert other.scores == [
        Score("broken", None, "The scorer failed: no judge"),
        Score("exact", False, "Compared as text."),
    ]


async def test_another_experiments_keys_are_not_found(open_experiment):
    private, tracker = await open_experiment("private"), await open_experiment("spirals")
    run, trace = await run_named(private, "secret"), (await private.traces(1)).entries[0]
    evaluation = (await (await open_experiment("sums")).evaluations(1)).entries[0]
    assert await tracker.runs_by_key([run.key, "it's not a key"]) == {}
    assert not await tracker.history(run.key, "loss", StepRange())
    assert await tracker.trace(trace.key) is None
    assert await tracker.trace("tr-unknown") is None
    assert await tracker.spans(trace.key) == ()
    assert await tracker.evaluation(evaluation.key) is None
    assert (await tracker.examples(evaluation.key, 10)).entries == []


async def test_a_wrong_password_is_named_as_the_cause(mlflow):
    settings = TrackerSettings(**mlflow.settings | {"password": "wrong"})
    async with aclosing(MlflowApi("lab", settings)) as api:
        with pytest.raises(TrackerError, match='"lab" refused this server\'s credentials'):
            await find_experiment(api, "spirals")


@asynccontextmanager
async def answering(response, **settings):
    """An API whose server sends these bytes, or nothing at all."""
    requests = []

    async def answer(reader, writer):
        requests.append(await reader.readuntil(b"\r\n\r\n"))
        if response is None:
            await reader.read()
        else:
            writer.write(response)
        writer.close()

    async with await asyncio.start_server(answer, "127.0.0.1", 0) as server:
        url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/behind/proxy/"
        async with aclosing(MlflowApi("lab", TrackerSettings(url=url, **settings))) as api:
            yield api, requests


async def test_a_token_and_headers_go_with_each_request():
    not_found = b'HTTP/1.1 404 \r\n\r\n{"error_code": "RESOURCE_DOES_NOT_EXIST"}'
    async with answering(not_found, token="t0ken", headers={"X-Team": "vision"}) as (api, requests):
        assert await find_experiment(api, "a&b") is None
    lines = requests[0].decode().splitlines()
    assert lines[0].startswith(
        "GET /behind/proxy/api/2.0/mlflow/experiments/get-by-name?experiment_name=a%26b "
    )
    assert {"Authorization: Bearer t0ken", "X-Team: vision"} <= set(lines)


@pytest.mark.parametrize(
    ("response", "cause"),
    [
        (b"", "cannot be reached"),
        (b"HTTP/1.1 502 \r\n\r\nBad gateway", "failed with HTTP 502"),
        (b"HTTP/1.1 200 \r\n\r\n<html>Sign in</html>", "did not answer as MLflow 3 does"),
        (b"HTTP/1.1 200 \r\n\r\n[]", "did not answer as MLflow 3 does"),
        (None, "did not answer within 0.2 seconds"),
    ],
)
async def test_a_failure_names_the_cause_and_not_the_address(response, cause):
    async with answering(response, timeout_seconds=60 if response is not None else 0.2) as (api, _):
        with pytest.raises(TrackerError, match=cause) as raised:
            await find_experiment(api, "spirals")
    assert "127.0.0.1" not in str(raised.value)


async def test_a_host_name_that_mlflow_does_not_allow_is_not_called_a_wrong_password(mlflow):
    settings = TrackerSettings(**mlflow.settings, headers={"Host": "mlflow.test"})
    async with aclosing(MlflowApi("lab", settings)) as api:
        with pytest.raises(TrackerError, match="--allowed-hosts"):
            await find_experiment(api, "spirals")


async def test_a_missing_permission_is_not_called_a_wrong_password(mlflow):
    stranger = {"username": "stranger", "password": "only-for-these-tests"}
    mlflow.call("users/create", **stranger)
    async with aclosing(MlflowApi("lab", TrackerSettings(**mlflow.settings | stranger))) as api:
        with pytest.raises(TrackerError, match="an MLflow admin can grant it"):
            await find_experiment(api, "spirals")


async def test_evaluations_of_old_and_new_clients_are_paged_as_one_list(open_experiment):
    tracker = await open_experiment("sums")
    first = await tracker.evaluations(1)
    second = await tracker.evaluations(1, first.next)
    assert ([each.name for each in (*first.entries, *second.entries)], second.next) == (
        ["recorded", "always four"],
        None,
    )
