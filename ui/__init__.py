"""Front ends. Each parses input and renders an answer or a report, and decides nothing."""
