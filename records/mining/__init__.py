"""Reads the errors that a package can emit out of its source, without running it."""
