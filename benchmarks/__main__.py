"""Reruns every published benchmark, each in a process of its own."""

import subprocess
import sys

for name in ("pastes", "ranking", "scale", "triage", "web", "slack"):
    print(f"\n## {name}\n", flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
