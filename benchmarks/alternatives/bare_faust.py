"""Faust passing bytes through with no work, tuned as far as its settings and one override go.

Usage: bare_faust.py BROKER INPUT OUTPUT
"""

import asyncio
import sys

import faust
from faust.transport.consumer import Consumer

broker, source, sink = sys.argv[1:]
Consumer.on_buffer_full = lambda consumer, partition: (
    None
)  # otherwise it sleeps a second when its queue fills
app = faust.App(
    sink,
    broker=f"kafka://{broker}",
    value_serializer="raw",
    stream_buffer_maxsize=64,
    producer_linger=0.02,
    producer_max_batch_size=1_000_000,
    topic_allow_declare=False,
    topic_disable_leader=True,
    web_enabled=False,
)
output = app.topic(sink)


@app.agent(app.topic(source))
async def pass_through(stream):
    async for key, value in stream.items():
        await output.send(key=key, value=value)


async def serve():
    await app.start()
    await asyncio.Event().wait()


asyncio.run(serve())
