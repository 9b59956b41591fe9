import h11
from h11._readers import READERS, ChunkedReader
from hypothesis import given, settings
from hypothesis import strategies as st

import oarlock_core.providers.http  # noqa: F401
from oarlock_core.providers.chunks import JoiningReader

HEAD = b"HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n"
LOOKALIKES = st.sampled_from([b"\r\n", b"\r\n1\r\n", b"0\r\n\r\n", b"data: {}\n\n"])
SIZES = st.sampled_from([b"%x", b"%X", b"00%x", b"%x;name=value", b"%x "])
CHUNK = st.builds(
    lambda size, data: size % len(data) + b"\r\n" + data + b"\r\n",
    SIZES,
    st.binary(min_size=1, max_size=30) | LOOKALIKES,
)
DAMAGE = st.binary(max_size=4) | LOOKALIKES


def receive(arrivals):
    """The pieces of the body, and how it ended."""
    connection, pieces = h11.Connection(h11.CLIENT), []
    connection.send(h11.Request(method="GET", target="/", headers=[("host", "here")]))
    try:
        for data in [HEAD, *filter(None, arrivals), b""]:
            connection.receive_data(data)
            while (event := connection.next_event()) is not h11.NEED_DATA:
                if isinstance(event, h11.Data):
                    pieces.append(bytes(event.data))
                elif isinstance(event, h11.EndOfMessage):
                    return pieces, "whole"
    except h11.RemoteProtocolError:
        return pieces, "broken"


def test_chunks_that_arrive_together_are_one_piece():
    assert receive([b"1\r\na\r\n2\r\nbc\r\n1\r\nd\r\n0\r\n\r\n"]) == ([b"abcd"], "whole")


@settings(max_examples=500)
@given(st.lists(CHUNK | CHUNK | CHUNK | DAMAGE), st.sets(st.integers(0, 200), max_size=4))
def test_any_body_is_read_as_h11_alone_reads_it(chunks, cuts):
    wire, ends = b"".join([*chunks, b"0\r\n\r\n"]), sorted(cuts)
    arrivals = [wire[start:end] for start, end in zip([0, *ends], [*ends, None], strict=True)]
    outcomes = []
    for reader in (ChunkedReader, JoiningReader):
        READERS[h11.SEND_BODY]["chunked"] = reader
        pieces, ending = receive(arrivals)
        outcomes.append((b"".join(pieces), ending))
    assert outcomes[0] == outcomes[1]
