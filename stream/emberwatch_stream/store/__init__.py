"""The SQL database, which is the only state: one module for each kind of thing stored."""
