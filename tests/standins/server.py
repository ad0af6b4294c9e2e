"""A loopback JSON server for stand-ins to build on."""

import json
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Response:
    body: object = None  # JSON, bytes to send as they are, or an iterator of the bytes of an event stream
    status: int = 200
    headers: dict = field(default_factory=dict)


HANG_UP = Response(status=0)


class JsonServer(ThreadingHTTPServer):
    """Subclasses give `handle_json(method, path, headers, body) -> Response`."""

    request_queue_size = 1024

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Connection)
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()

    def handle_bytes(self, method, path, headers, sent):
        return self.handle_json(method, path, headers, json.loads(sent) if sent else None)

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Connection(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        try:
            super().handle()
        except ConnectionError:  # clients are cancelled and killed on purpose
            self.close_connection = True

    def serve(self):
        length = int(self.headers.get("Content-Length", 0))
        sent = self.rfile.read(length)
        if len(sent) < length:
            raise ConnectionError
        response = self.server.handle_bytes(self.command, self.path, self.headers, sent)
        if response is HANG_UP:
            raise ConnectionError
        if isinstance(response.body, Iterator):
            self.stream(response.body)
            return
        payload = response.body if isinstance(response.body, bytes) else json.dumps(response.body).encode()
        self.send_response(response.status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(payload)))
        for name, value in response.headers.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(payload)

    def stream(self, chunks):
        """The iterator may raise ConnectionError, to hang up partway."""
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream; charset=utf-8")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for chunk in chunks:
            self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
        self.wfile.write(b"0\r\n\r\n")

    do_GET = do_POST = do_PATCH = do_PUT = do_DELETE = serve

    def log_message(self, *_):
        pass
