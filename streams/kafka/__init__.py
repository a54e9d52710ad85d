"""The agents, the feed and the local broker. No other package imports a Kafka client."""
