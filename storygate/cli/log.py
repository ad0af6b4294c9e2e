"""The log on standard error: warnings always, and with --verbose all that storygate does."""

import logging

from storygate.redaction import redact_message
from storygate.report.terminal import say


class _Handler(logging.Handler):
    """A record may quote an app, a model or a provider, so it is printed as any such text is."""

    def emit(self, record: logging.LogRecord) -> None:
        say(redact_message(self.format(record)), to_stderr=True)


def start_log(*, verbose: bool) -> None:
    handler = _Handler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", datefmt="%H:%M:%S"))
    log = logging.getLogger("storygate")
    log.handlers, log.propagate = [handler], False
    log.setLevel(logging.DEBUG if verbose else logging.WARNING)
