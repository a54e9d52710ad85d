"""The numerics. Nothing here touches Kafka, SQL, files or the clock."""
