"""What the server counts, for Prometheus. No label holds anything that a caller sent."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from ivr.call.report import Ended, Heard, Replied, Report
from ivr.dialog.messages import Failure
from ivr.grammar.answer import Answer
from ivr.records.entries import OUTCOMES
from ivr.telephony.exchange import Status

_BUCKETS_S = 0.05, 0.1, 0.2, 0.3, 0.45, 0.6, 0.8, 1.0, 1.5, 2.5, 5.0


@dataclass(frozen=True)
class Health:
    refusing: str | None  # why new calls are turned away
    exchange: Status
    recognition_wait_s: float
    undelivered_messages: int
    log_is_failing: bool
    log_entries_lost: int
    site_is_stale: bool


class Metrics(Collector):
    def __init__(self, health: Callable[[], Health]) -> None:
        self.registry = registry = CollectorRegistry()
        self._health = health
        self._calls = Counter("ivr_calls", "Calls that ended", ["outcome"], registry=registry)
        self._answers = Counter("ivr_answers", "Questions asked", ["status"], registry=registry)
        self._failures = Counter(
            "ivr_failures", "Of backends, transfers and recognition", ["reason"], registry=registry
        )
        self._reply, self._recognition = (
            Histogram(name, meaning, buckets=_BUCKETS_S, registry=registry)
            for name, meaning in [
                ("ivr_reply_seconds", "From the caller's last sound to the next prompt"),
                ("ivr_recognition_seconds", "An answer's last pass, with its wait for a core"),
            ]
        )
        for outcome in OUTCOMES:
            self._calls.labels(outcome)
        ProcessCollector(registry=registry)
        registry.register(self)

    def note(self, report: Report) -> None:
        match report:
            case Heard(_, Answer() as answer, ending):
                self._answers.labels(answer.status.value).inc()
                if ending and ending.recognition_s is not None:
                    self._recognition.observe(ending.recognition_s)
            case Heard(_, Failure(reasons)):
                self._failures.labels(reasons[-1]).inc()
            case Replied(after_s):
                self._reply.observe(after_s)
            case Ended(outcome):
                self._calls.labels(outcome).inc()

    def collect(self) -> Iterator[Metric]:
        health = self._health()
        exchange = health.exchange
        for name, meaning, value in [
            ("calls_active", "Callers on the line", exchange.calls),
            ("accepting", "1 while new calls are taken", not health.refusing),
            ("workers", "Line workers alive", exchange.workers),
            ("recognition_wait_seconds", "Recent wait for a core", health.recognition_wait_s),
            ("messages_undelivered", "Recorded messages waiting", health.undelivered_messages),
            ("log_failing", "1 while the call log cannot be written", health.log_is_failing),
            ("site_stale", "1 while a broken edit is not loaded", health.site_is_stale),
        ]:
            yield GaugeMetricFamily(f"ivr_{name}", meaning, float(value))
        yield CounterMetricFamily("ivr_worker_restarts", "Workers lost", exchange.worker_restarts)
        yield CounterMetricFamily("ivr_log_lost", "Call log entries lost", health.log_entries_lost)
        refusals = CounterMetricFamily("ivr_refusals", "Calls turned away", labels=["cause"])
        for cause, number in exchange.refusals.items():
            refusals.add_metric([cause], number)
        yield refusals
        trunks = GaugeMetricFamily("ivr_trunk_registered", "1 while it is", labels=["trunk"])
        for trunk, is_registered in exchange.registrations.items():
            trunks.add_metric([trunk], is_registered)
        yield trunks
