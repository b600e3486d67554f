"""A watchdog for Celery's consumer, which can stop listening for good when Redis restarts during a task."""

from typing import Any

from celery.worker import state

from workers.queue.broker import waiting_wake_ups


class StallWatch:
    def __init__(self, consumer: Any, concurrency: int) -> None:
        self._consumer = consumer
        self._concurrency = concurrency
        self._accepted_when_suspected: int | None = None

    def check(self) -> None:
        """Have Celery reconnect if, twice running, wake-ups wait beside an idle child and none was taken between."""
        accepted, earlier = state.all_total_count[0], self._accepted_when_suspected
        self._accepted_when_suspected = None
        if not self._ignores_wake_ups():
            return
        if accepted == earlier:
            # Celery reconnects when a timer raises one of the broker's connection errors.
            raise ConnectionError("the worker no longer hears from the broker")
        self._accepted_when_suspected = accepted

    def _ignores_wake_ups(self) -> bool:
        connection = self._consumer.connection
        return (
            connection is not None
            and connection.transport.driver_type == "redis"
            and len(state.reserved_requests) < self._concurrency
            and waiting_wake_ups(self._consumer.app, connection) > 0
        )
