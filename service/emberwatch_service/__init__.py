"""The command line, REST API, console, metrics and webhooks."""
