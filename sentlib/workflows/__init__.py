"""Whole jobs that the command line starts."""
