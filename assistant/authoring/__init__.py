"""Tools for those who write guides: checks, coverage and judging examples."""
