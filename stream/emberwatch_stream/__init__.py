"""Posts on their way from a file, Kafka or HTTP to counts, topics and alerts."""
