"""Runs one of jaxerr's servers in a process of its own, for tests and benchmarks."""

import re
import shutil
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path

JAXERR = str(Path(sys.executable).with_name("jaxerr"))


@dataclass(frozen=True, slots=True)
class Running:
    """`said` is what the server printed until it was ready. `url` is empty if it listens on no port."""

    process: subprocess.Popen[str]
    url: str
    said: str


def running_web(environment: Mapping[str, str] | None = None) -> AbstractContextManager[Running]:
    return running("serve", r"jaxerr is at (\S+)", environment)


@contextmanager
def running(subcommand: str, ready: str, environment: Mapping[str, str] | None) -> Iterator[Running]:
    """Waits for a line that matches `ready`, whose group is the address."""
    command = [JAXERR, subcommand, "--port", "0"]
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr
        # A pipe that no one reads would stall the server.
        relay = threading.Thread(target=shutil.copyfileobj, args=(process.stderr, sys.__stderr__))
        try:
            said = ""
            while not (found := re.search(ready, said)):
                line = process.stderr.readline()
                assert line, f"`jaxerr {subcommand}` did not start:\n{said}"
                said += line
            relay.start()
            yield Running(process, found[1] or "", said)
        finally:
            process.terminate()
            if relay.is_alive():
                relay.join()
