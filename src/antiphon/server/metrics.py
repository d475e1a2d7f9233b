from collections.abc import Iterable, Iterator

from graphql import GraphQLError
from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from antiphon.engine.engine import Engine
from antiphon.server.graphql.errors import code_of
from antiphon.server.graphql.quotas import Quotas

TALLIES = {
    "turns_ended": ("Turns that ended on this node.", "status"),
    "model_tokens": ("Tokens of turns' model requests.", "direction"),
    "turns_recovered": ("Turns taken over after their lease ran out.", "outcome"),
}


class Metrics(Collector):
    def __init__(self, engine: Engine, quotas: Quotas) -> None:
        self._engine = engine
        self._quotas = quotas
        self.registry = registry = CollectorRegistry()
        self.operation_seconds = Histogram(
            "antiphon_operation_seconds", "Time to answer a query or a mutation.", ["type"], registry=registry
        )
        self._errors = Counter("antiphon_errors", "Top-level GraphQL errors.", ["code"], registry=registry)
        ProcessCollector(registry=registry)
        registry.register(self)

    def count_errors(self, errors: Iterable[GraphQLError]) -> None:
        for error in errors:
            self._errors.labels(code_of(error)).inc()

    def collect(self) -> Iterator[Metric]:
        runner = self._engine.runner
        yield GaugeMetricFamily(
            "antiphon_subscriptions", "Open subscriptions.", self._quotas.subscriptions.total()
        )
        yield GaugeMetricFamily("antiphon_turns_running", "Turns at work on this node.", len(runner.running))
        yield GaugeMetricFamily(
            "antiphon_turns_waiting", "Turns that this node found no room for.", runner.left_waiting
        )
        lag = self._engine.store.lag
        yield GaugeMetricFamily(
            "antiphon_event_loop_lag_seconds", "How late timers have fired of late.", lag.seconds
        )
        yield CounterMetricFamily(
            "antiphon_event_loop_delay_seconds", "The sum of all such delays.", lag.total_seconds
        )
        for name, (description, label) in TALLIES.items():
            family = CounterMetricFamily(f"antiphon_{name}", description, labels=[label])
            for (counted, value), count in self._engine.store.tally.items():
                if counted == name:
                    family.add_metric([value], count)
            yield family
