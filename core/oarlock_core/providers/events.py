"""Reads the data of server-sent events. The SDKs' typed events cost three times as much."""

from collections.abc import Callable
from contextlib import aclosing

import httpx2
import msgspec

from .failures import broken

MAX_LINE = 32 * 2**20


async def read_events(response: httpx2.Response, on_data: Callable[[bytes], None]) -> None:
    """Both wire formats put each JSON payload on one `data:` line."""

    def deliver(lines: list[bytes]) -> None:
        for line in lines:
            if line.startswith(b"data:"):
                on_data(line[5:])

    rest = b""
    try:
        async with aclosing(response.aiter_bytes()) as chunks:
            async for chunk in chunks:
                *lines, rest = (rest + chunk).split(b"\n")
                deliver(lines)
                if len(rest) > MAX_LINE:
                    raise broken("an event is too large")
        deliver([rest])
    except httpx2.RequestError as error:
        raise broken(str(error) or "the connection stalled or was lost") from error
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise broken(f"an event is malformed: {error}") from error
    finally:
        await response.aclose()
