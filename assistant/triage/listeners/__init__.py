"""Each listener knows one way in which a process prints a failure. A new runner is one more of them."""

from assistant.triage.listeners.crashes import CrashListener
from assistant.triage.listeners.process import Listener
from assistant.triage.listeners.pytest import PytestListener
from assistant.triage.listeners.tracebacks import TracebackListener
from assistant.triage.listeners.unittest import UnittestListener

# A line goes to the first of these that claims it.
LISTENERS: tuple[type[Listener], ...] = (PytestListener, UnittestListener, CrashListener, TracebackListener)
