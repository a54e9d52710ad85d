"""What a team would otherwise build: a JSON document a second through Quix Streams, with or without an imputer.

Usage: quix_json.py BROKER INPUT OUTPUT [TRAINING.npy]
"""

import sys

from quixstreams import Application

broker, source, sink, *training = sys.argv[1:]
app = Application(broker, consumer_group=sink, auto_offset_reset="earliest", loglevel="ERROR")
seconds = app.dataframe(app.topic(source))

if training:
    import numpy as np
    from sklearn.impute import KNNImputer

    imputer = KNNImputer().fit(np.load(training[0]))

    def impute(document):
        channels = document["channels"]
        if any(None in samples for samples in channels.values()):
            firsts = np.array([[samples[0] if samples else None for samples in channels.values()]], float)
            for (name, samples), estimate in zip(channels.items(), imputer.transform(firsts)[0], strict=True):
                channels[name] = [float(estimate) if sample is None else sample for sample in samples]
        return document

    seconds = seconds.apply(impute)

seconds.to_topic(app.topic(sink))
app.run()
