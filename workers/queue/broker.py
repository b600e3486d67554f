"""How Celery is set up, and the wake-ups that are all the broker ever carries."""

import ssl
from typing import Any
from urllib.parse import urlsplit

from celery import Celery
from kombu import Connection

from workers.config.settings import Settings
from workers.errors import UsageError

WORK_TASK = "kgbrief.work"
CONNECT_SECONDS = 5
_TRANSPORT_OPTIONS = {"max_retries": 0, "socket_timeout": 30, "socket_connect_timeout": CONNECT_SECONDS}


def make_app(settings: Settings, database_id: str, app_class: type[Celery] = Celery) -> Celery:
    """Set up Celery with a queue of this database's own, so that several can share a broker."""
    app = app_class("kgbrief", set_as_current=False, fixups=[])
    broker = settings.broker or "memory://"
    _check_url(broker)
    app.conf.update(
        # Not `broker_url`, which another application's CELERY_BROKER_URL would override.
        broker_read_url=broker,
        broker_write_url=broker,
        task_default_queue=f"kgbrief.{database_id}",
        task_serializer="json",
        accept_content=["json"],
        task_acks_late=True,
        task_reject_on_worker_lost=True,
        task_ignore_result=True,
        task_publish_retry=False,
        worker_prefetch_multiplier=1,
        worker_enable_prefetch_count_reduction=False,
        worker_enable_remote_control=False,
        worker_cancel_long_running_tasks_on_connection_loss=False,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        broker_connection_timeout=CONNECT_SECONDS,
        # RabbitMQ closes the channel of a task that outlasts its consumer timeout. The task goes on regardless.
        broker_channel_error_retry=True,
        broker_transport_options=_TRANSPORT_OPTIONS | settings.broker_options,
        broker_use_ssl=_tls_options(broker),
    )
    return app


def _check_url(broker: str) -> None:
    try:
        Connection(broker, ssl=True).get_transport_cls()
    except (KeyError, ValueError, TypeError, ImportError):  # whose messages may quote a password
        raise UsageError("--broker is not a URL that Celery can use, such as redis://HOST or amqp://HOST") from None


def _tls_options(broker: str) -> dict[str, Any] | None:
    """Left to itself, kombu accepts any certificate from Redis, and one for any name from RabbitMQ."""
    url = urlsplit(broker.partition(";")[0])
    if url.scheme == "rediss":  # `ssl_` options in the URL replace this, and verify unless they say otherwise
        return {"ssl_cert_reqs": ssl.CERT_REQUIRED}
    if url.scheme == "amqps":
        return {"cert_reqs": ssl.CERT_REQUIRED, "server_hostname": url.hostname}
    return None


def wake_workers(app: Celery, connection: Connection, wanted: int) -> None:
    """Top the broker's queue up to `wanted` wake-ups, so that it never grows while workers are busy."""
    for _ in range(wanted - waiting_wake_ups(app, connection)):
        app.send_task(WORK_TASK, connection=connection, ignore_result=True)


def waiting_wake_ups(app: Celery, connection: Connection) -> int:
    queue = app.amqp.queues[app.conf.task_default_queue](connection.default_channel)
    return int(queue.queue_declare().message_count)
