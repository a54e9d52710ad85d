"""A worker process, from its checks at start-up to its end."""

import asyncio
import logging
import signal
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from aiokafka.errors import KafkaError, OffsetOutOfRangeError
from faust.exceptions import ProducerSendError

from schemas.errors import Failure
from schemas.settings.kafka import KafkaSettings
from schemas.topics import Topic
from streams.home import Home
from streams.kafka.checkpointer import Checkpointer
from streams.kafka.chores import Chores
from streams.kafka.continuity import TopicView, prepare
from streams.kafka.intake import Intake
from streams.sinks.metrics.server import serve_metrics
from streams.steps.pipeline import Pipeline
from streams.supervisor import READY

log = logging.getLogger(__name__)

_CLOSE_S = 6
_LEAVE_GROUP_S = 2


def run_worker(home: Home, settings: KafkaSettings, metrics_port: int, accept_loss: bool) -> None:
    """Returns on SIGTERM or SIGINT. Faust's threads linger, so the caller must end the process."""
    metrics_at = (home.settings.metrics_host, metrics_port) if metrics_port else None
    store = home.open_store()
    group, views = prepare(store, settings, accept_loss)
    intake = Intake(
        Pipeline(store, home.settings, home.profiles), settings, views[Topic.FRAMES].shape.partition_count
    )
    loop = asyncio.new_event_loop()  # asyncio.run would wait for Faust's tasks to wind down, with no deadline
    asyncio.set_event_loop(loop)
    try:
        loop.run_until_complete(_serve(intake, settings, group, views, metrics_at))
    except OffsetOutOfRangeError as error:
        raise Failure(f"Kafka no longer has the offsets to be read next: {error}") from error
    except (KafkaError, ProducerSendError) as error:
        raise Failure(f"Kafka at {settings.broker} failed: {error}") from error


async def _serve(
    intake: Intake,
    settings: KafkaSettings,
    group: str,
    views: Mapping[Topic, TopicView],
    metrics_at: tuple[str, int] | None,
) -> None:
    checkpointer = Checkpointer(intake, settings, group)
    chores = Chores(checkpointer, settings, views)
    if metrics_at:
        serve_metrics(*metrics_at, chores.trouble)
    told_to_stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, told_to_stop.set)

    async def work() -> None:
        try:
            await checkpointer.app.start()
            log.info("%s, in the group %s", READY, group)
            await chores.run()
        except Exception as error:
            checkpointer.fail(error)

    tasks: list[asyncio.Future[Any]] = [asyncio.create_task(work()), asyncio.create_task(told_to_stop.wait())]
    await asyncio.wait([checkpointer.ended, *tasks], return_when=asyncio.FIRST_COMPLETED)
    try:
        if checkpointer.ended.done():
            await checkpointer.ended
        with suppress(TimeoutError):  # what is not saved now is read again
            async with asyncio.timeout(_CLOSE_S):
                await checkpointer.close()
                await chores.send_findings()
    finally:
        # Otherwise the partitions wait for the session to time out.
        with suppress(Exception):
            await asyncio.wait_for(checkpointer.app.consumer.leave_group(), _LEAVE_GROUP_S)
