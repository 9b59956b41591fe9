import contextlib
import socket


@contextlib.contextmanager
def reserved_port():
    """A loopback port that Linux gives to nobody else, yet a server that names it can listen on."""
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]
