"""Whether an endpoint takes connections, so that a dead judge is found before the outputs are paid for."""

import asyncio
import contextlib
import itertools
import logging
import urllib.request
from urllib.parse import urlsplit

from storygate.errors import Outage, StorygateError
from storygate.gateway.throttle import backoff, now

_log = logging.getLogger(__name__)


def proxy_for(address: str) -> str | None:
    url = urlsplit(address)
    proxy = urllib.request.getproxies().get(url.scheme)
    return proxy if proxy and not urllib.request.proxy_bypass(url.hostname or "") else None


async def wait_until_up(address: str, seconds: float) -> None:
    url, deadline = urlsplit(address), now() + seconds
    if not url.hostname or proxy_for(address):
        return
    try:
        port = url.port or (443 if url.scheme == "https" else 80)
    except ValueError:
        raise StorygateError(f"{address} has no valid port. Check api_base.") from None
    for failures in itertools.count(1):
        with contextlib.suppress(OSError):
            _, connection = await asyncio.wait_for(asyncio.open_connection(url.hostname, port), 10)
            connection.close()
            return
        if now() > deadline:
            raise Outage(f"Could not connect to {address}. Check api_base, and that the server is up.")
        if failures == 3:
            _log.warning("%s takes no connection. Trying for up to %g s.", address, seconds)
        await asyncio.sleep(backoff(failures))
