"""The suites that run.py runs. Each is a function from a Context to its tests."""
