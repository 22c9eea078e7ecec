"""A real HTTP server on loopback, scripted by a function."""

import json
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Request:
    method: str
    path: str
    headers: Message
    body: bytes
    port: int = 0
    """The client's, which tells connections apart."""

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def is_lookup(self):
        """Whether a model's client asks the vendor's catalogue. A card is not fetched with a content type."""
        return self.method == "GET" and "models" in self.path and self.headers["Content-Type"] == "application/json"


@dataclass
class Response:
    body: object = b""
    """Bytes, text, an iterator of chunks (None among them drops the connection), or anything else as JSON."""
    status: int = 200
    headers: dict = field(default_factory=dict)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle_any(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, self.path, self.headers, body, self.client_address[1])
        if request.is_lookup:
            self.server.lookups.append(request)
            response = self.server.catalogue.get(request.path, Response({}, 404))
        else:
            self.server.requests.append(request)
            response = self.server.respond(request)
        if response is None:
            self.close_connection = True
            return
        body, headers = response.body, dict(response.headers)
        if isinstance(body, Iterator):
            self.send_chunks(response)
            return
        if not isinstance(body, bytes | str):
            body, headers = json.dumps(body), {"Content-Type": "application/json", **headers}
        body = body.encode() if isinstance(body, str) else body
        self.send_response(response.status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def send_chunks(self, response):
        self.send_response(response.status)
        for name, value in {"Transfer-Encoding": "chunked", **response.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        for chunk in response.body:
            if chunk is None:
                self.close_connection = True
                return
            if chunk:
                self.wfile.write(b"%x\r\n%b\r\n" % (len(chunk), chunk))
        self.wfile.write(b"0\r\n\r\n")

    do_GET = do_HEAD = do_POST = handle_any  # noqa: N815

    def log_message(self, *args):
        pass


class Server(ThreadingHTTPServer):
    """Answers each Request with `respond`'s Response, or drops the connection on None. Keeps `requests`.

    Look-ups of a model are kept apart in `lookups`, and answered from `catalogue`, which holds a Response by path.
    """

    request_queue_size = 256

    def __init__(self, respond, port=0):
        super().__init__(("127.0.0.1", port), _Handler)
        self.respond = respond
        self.requests, self.lookups, self.catalogue = [], [], {}
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def handle_error(self, request, client_address):
        pass  # Clients that time out or are killed hang up on purpose.

    def stop(self):
        self.shutdown()
        self.server_close()
