"""Posts from Kafka and to it."""
