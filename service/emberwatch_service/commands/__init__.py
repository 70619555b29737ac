"""What each command does. Data goes to stdout, and progress to stderr."""
