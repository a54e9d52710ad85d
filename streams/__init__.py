"""The running system: readers, steps, the store, Kafka, sinks and the command line."""
