"""The stream worker: consume posts from Kafka, and write their flags to Kafka and Redis."""
