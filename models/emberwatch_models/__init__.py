"""The dictionary, classifier, topic models and spike detector: no database, no network."""
