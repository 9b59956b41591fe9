"""A web server on loopback."""

import contextlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Site(ThreadingHTTPServer):
    """A page is HTML, or `(status, headers, chunks)`. `visited` holds the paths asked for."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.host}"
        self.pages, self.visited = {}, []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def do_GET(self):
        self.server.visited.append(self.path)
        page = self.server.pages.get(self.path.partition("?")[0], (404, {}, [b"No such page"]))
        if isinstance(page, str):
            page = 200, {"content-type": "text/html; charset=utf-8"}, [page.encode()]
        status, headers, chunks = page
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        with contextlib.suppress(ConnectionError):
            for chunk in chunks:
                self.wfile.write(chunk)

    def do_POST(self):
        self.rfile.read(int(self.headers["content-length"]))
        self.do_GET()
