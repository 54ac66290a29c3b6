"""Answering: reading tracebacks and logs, ranking, conversation, triage and judging examples."""
