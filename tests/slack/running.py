"""The real `jaxerr slack`, in a process of its own, against a mock Slack."""

import re
import shutil
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tests.slack.mock_slack import MockSlack

COMMAND = [str(Path(sys.executable).with_name("jaxerr")), "slack", "--port", "0"]


@contextmanager
def running_bot(
    slack: MockSlack, transport: str, **variables: str
) -> Iterator[tuple[subprocess.Popen[str], str]]:
    """The process, as soon as it says that it is ready, and what it has said so far."""
    environment = slack.environment(transport) | variables
    with subprocess.Popen(COMMAND, env=environment, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert process.stderr
            said = ""
            while not (ready := re.search(r"The Slack bot is (?:connected|listening at (\S+))", said)):
                line = process.stderr.readline()
                assert line, f"The bot did not start:\n{said}"
                said += line
            slack.bot_url = ready[1] or ""
            assert slack.wait_until(lambda: slack.bot_url or slack.connections)
            relay = threading.Thread(target=shutil.copyfileobj, args=(process.stderr, sys.stderr))
            relay.start()
            try:
                yield process, said
            finally:
                process.terminate()
                relay.join()
        finally:
            process.terminate()
