"""The REST API: one module for each thing that users ask about."""
