"""The command line. Each subcommand is a module with `configure` and `run`."""
