"""Finds the failures in CI logs and groups them by cause."""
