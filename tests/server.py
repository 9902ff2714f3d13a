"""A real HTTP server on loopback, whose answers each test writes."""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Seen:
    method: str
    target: str
    headers: dict
    body: bytes
    port: int

    @property
    def query(self):
        return dict(parse_qsl(urlsplit(self.target).query))


class Server(ThreadingHTTPServer):
    """`answer(request)` returns a body or (status, body[, headers]). Bytes in a list go out raw, then it hangs up."""

    request_queue_size = 512

    def __init__(self, answer):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer, self.seen = answer, []
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *details):
        self.shutdown()
        super().__exit__(*details)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def respond(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        self.server.seen.append(request := Seen(self.command, self.path, headers, body, self.client_address[1]))
        answer = self.server.answer(request)
        status, body, headers = (*answer, {})[:3] if isinstance(answer, tuple) else (200, answer, {})
        if isinstance(body, list) and body and isinstance(body[0], bytes):
            message, self.close_connection = body[0], True
        else:
            body = body if isinstance(body, bytes) else json.dumps(body).encode()
            lines = [f"HTTP/1.1 {status} X", f"Content-Length: {len(body)}", *map(": ".join, headers.items())]
            message = "\r\n".join([*lines, "", ""]).encode() + body
        with suppress(ConnectionError):
            self.wfile.write(message)

    do_GET = do_POST = do_PUT = do_DELETE = respond

    def log_message(self, *_):
        pass
