"""The driver overrides private names. An upgrade that renames one must fail here, and not skip messages."""

import inspect

import aiokafka
import faust
import pytest

from schemas.settings.kafka import KafkaSettings
from streams.kafka import driver
from streams.kafka.application import build_app


@pytest.mark.parametrize(
    ("ours", "name"),
    [
        (driver.App, "_new_transport"),
        (driver.App, "_create_directories"),
        (driver.Thread, "_create_worker_consumer"),
        (driver.Consumer, "_new_consumer_thread"),
        (driver.Consumer, "_getmany"),
        (driver.Consumer, "_to_message"),
        (driver.Consumer, "seek_to_committed"),
        (driver.Consumer, "on_buffer_full"),
        (driver.Consumer, "verify_event_path"),
        (driver.Consumer, "highwater"),
        (driver.Consumer, "on_partitions_revoked"),
        (driver.Consumer, "on_partitions_assigned"),
    ],
)
def test_each_override_replaces_a_method_with_the_same_parameters(ours, name):
    theirs = getattr(ours.__base__, name)
    assert list(inspect.signature(theirs).parameters) == list(inspect.signature(vars(ours)[name]).parameters)


@pytest.mark.parametrize("name", ["_isolation_level", "_fetch_max_wait_ms", "_fetch_max_bytes"])
def test_aiokafka_reads_what_we_set_only_when_it_starts(name):
    assert f"self.{name}" in inspect.getsource(aiokafka.AIOKafkaConsumer.start)


def test_faust_still_has_the_names_that_we_call():
    assert callable(driver.stock.AIOKafkaConsumerThread._ensure_consumer)
    assert "self._thread = " in inspect.getsource(faust.transport.consumer.ThreadDelegateConsumer)


def test_another_programs_variables_do_not_redirect_the_worker(monkeypatch):
    monkeypatch.setenv("BROKER_URL", "kafka://127.0.0.1:2")
    app = build_app(KafkaSettings(broker="127.0.0.1:1"), "group", handle=None)
    assert [str(url) for url in app.conf.broker] == ["kafka://127.0.0.1:1"]
