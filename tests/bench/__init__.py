"""The overhead benchmark: ./dev bench."""
