"""What sets an automation off."""

from enum import StrEnum, auto

import strawberry

from antiphon.engine.core.refusal import Code, Refusal
from antiphon.engine.integrations.automations import service
from antiphon.models import automations
from antiphon.models.automations import TriggerKind
from antiphon.schema.describe import (
    attribute,
    describe_enum,
    input_type,
    interface,
    object_type,
    one_of_input,
)

CRON = (
    "Minute, hour, day, month and weekday, as in `30 9 * * mon-fri`; or @hourly, @daily, @weekly or @monthly."
)


class RunOutcome(StrEnum):
    FINISHED = auto()
    FAILED = auto()
    EITHER = auto()


class Crossing(StrEnum):
    ABOVE = auto()
    BELOW = auto()


describe_enum(
    RunOutcome,
    "How a run ended.",
    FINISHED="It finished.",
    FAILED="It failed.",
    EITHER="It finished or failed.",
)
describe_enum(
    Crossing, "Which way a metric passes a threshold.", ABOVE="It rises above it.", BELOW="It falls below it."
)


@interface
class Trigger:
    """What sets an automation off."""

    summary: str = attribute("In English: enough to show a kind of trigger that the client does not know.")


@object_type
class ScheduleTrigger(Trigger):
    """It fires on a schedule. After an outage it fires once, however many times it missed."""

    cron: str = attribute(CRON)
    time_zone: str = attribute("The IANA name of the zone that `cron` is read in.")


@object_type
class RunTrigger(Trigger):
    """It fires when a run of its project ends, and attaches that run."""

    outcome: RunOutcome = attribute("Which endings count.")


@object_type
class MetricTrigger(Trigger):
    """It fires when a metric of one of its project's runs crosses a threshold, once for each run."""

    metric: str = attribute("The metric's name.")
    direction: Crossing = attribute("Which way counts.")
    threshold: float = attribute("The value to pass.")


@object_type
class HttpTrigger(Trigger):
    """It fires when its URL is called."""

    url: str = attribute("POST to it with `Authorization: Bearer` and the secret. The body is `${payload}`.")


@input_type
class ScheduleTriggerInput:
    """A schedule."""

    cron: str = attribute(CRON)
    time_zone: str = attribute("An IANA name, such as Europe/Paris.", default="UTC")


@input_type
class MetricTriggerInput:
    """A threshold on a metric."""

    metric: str = attribute("The metric's name.")
    direction: Crossing = attribute("Which way counts.")
    threshold: float = attribute("The value to pass.")


@one_of_input
class TriggerInput:
    """Exactly one field."""

    schedule: strawberry.Maybe[ScheduleTriggerInput] = attribute("Fire on a schedule.")
    run: strawberry.Maybe[RunOutcome] = attribute("Fire when a run of the project ends this way.")
    metric: strawberry.Maybe[MetricTriggerInput] = attribute("Fire when a metric crosses a threshold.")
    http: strawberry.Maybe[bool] = attribute(
        "True: fire when a URL is called. Giving it again makes a new secret."
    )

    def trigger(self) -> service.Trigger:
        if self.schedule:
            return service.Trigger(TriggerKind.SCHEDULE, vars(self.schedule.value))
        if self.run:
            return service.Trigger(TriggerKind.RUN, {"outcome": self.run.value})
        if self.metric:
            return service.Trigger(TriggerKind.METRIC, vars(self.metric.value))
        if not (self.http and self.http.value):
            raise Refusal(Code.INVALID, "`http` can only be true.", "trigger", "http")
        return service.Trigger(TriggerKind.HTTP, {})


def trigger_of(automation: automations.Automation, url: str) -> Trigger:
    details = automation.trigger
    match automation.kind:
        case TriggerKind.SCHEDULE:
            return ScheduleTrigger(
                summary="On the schedule {cron}, in {time_zone}".format(**details), **details
            )
        case TriggerKind.RUN:
            outcome = RunOutcome(details["outcome"])
            verb = {RunOutcome.FINISHED: "finishes", RunOutcome.FAILED: "fails"}.get(
                outcome, "finishes or fails"
            )
            return RunTrigger(summary=f"When a run {verb}", outcome=outcome)
        case TriggerKind.METRIC:
            summary = "When {metric} goes {direction} {threshold:g}".format(**details)
            metric, direction = details["metric"], Crossing(details["direction"])
            return MetricTrigger(
                summary=summary, metric=metric, direction=direction, threshold=details["threshold"]
            )
    return HttpTrigger(summary="When its URL is called", url=url)
