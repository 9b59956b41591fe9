"""Has h11 hand on all the chunks that have arrived as one piece.

A server sends a chunk for each delta, and each piece passes through six layers of the SDK's HTTP
stack. That was three quarters of the time it takes to read a fast stream.
"""

import re

import h11
from h11._readers import READERS, ChunkedReader
from h11._receivebuffer import ReceiveBuffer

NEXT_CHUNK = re.compile(rb"\r\n([0-9a-fA-F]{1,8})\r\n")


class JoiningReader(ChunkedReader):
    """Stops before a chunk that is unusual, unfinished or the last, and leaves that to h11."""

    def __call__(self, buf: ReceiveBuffer) -> h11.Data | h11.EndOfMessage | None:
        event = super().__call__(buf)
        if not (isinstance(event, h11.Data) and event.chunk_end):
            return event
        waiting, pieces, taken = bytes(buf), [event.data], 0
        while head := NEXT_CHUNK.match(waiting, taken):
            start = head.end()
            if not start < (end := start + int(head[1], 16)) <= len(waiting):
                break
            pieces.append(waiting[start:end])
            taken = end
        buf.maybe_extract_at_most(taken)
        return h11.Data(b"".join(pieces))


def join_chunks() -> None:
    body_readers = READERS[h11.SEND_BODY]
    assert isinstance(body_readers, dict)
    body_readers["chunked"] = JoiningReader
