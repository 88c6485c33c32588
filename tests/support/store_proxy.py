"""An HTTP proxy in front of the tests' MinIO: a slow link, R2's habits, or a store that fails."""

import http.client
import socket
import threading
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

SLICE_BYTES = 64 * 1024


@dataclass
class Request:
    method: str
    path: str
    headers: dict  # with names in lower case
    body: bytes

    @property
    def is_swap(self):
        return self.method == "PUT" and bool({"if-match", "if-none-match"} & self.headers.keys())


@dataclass
class Reply:
    status: int
    headers: dict
    body: bytes


def refusal(status, code):
    return Reply(status, {}, f"<Error><Code>{code}</Code><Message>{code}</Message></Error>".encode())


class R2:
    """A rule with R2's differences: one write a second to a key, 412 for every failed condition."""

    def __init__(self):
        self.throttled = 0
        self._written_at = {}
        self._lock = threading.Lock()

    def __call__(self, request, forward):
        if any(name.startswith(("x-amz-checksum-", "x-amz-sdk-checksum-")) for name in request.headers):
            return refusal(501, "NotImplemented")
        if request.method == "PUT":
            with self._lock:
                if time.monotonic() - self._written_at.get(request.path, float("-inf")) < 1:
                    self.throttled += 1
                    return refusal(429, "TooManyRequests")
                self._written_at[request.path] = time.monotonic()
        reply = forward()
        return refusal(412, "PreconditionFailed") if request.is_swap and reply.status in (404, 409) else reply


class Link:
    """One direction of a link whose bandwidth all connections share."""

    def __init__(self, bits_per_second):
        self._bits_per_second = bits_per_second
        self._free_at = 0.0
        self._lock = threading.Lock()

    def carry(self, size):
        if self._bits_per_second:
            with self._lock:
                # The allowance makes up for oversleeping, which would otherwise narrow the link.
                start = max(self._free_at, time.monotonic() - 0.002)
                arrival = self._free_at = start + size * 8 / self._bits_per_second
            time.sleep(max(0, arrival - time.monotonic()))


class StoreProxy(ThreadingHTTPServer):
    """`rule(request, forward)` returns the Reply, or None to hang up without one."""

    request_queue_size = 64

    def __init__(self, upstream, rule=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.upstream = urlsplit(upstream).netloc
        self.endpoint = f"http://127.0.0.1:{self.server_port}"
        self.rule = rule
        self.requests = []  # (method, path, bytes sent)
        self.shape()

    def shape(self, latency=0.0, bits_per_second=0):
        """Delay every request by `latency` seconds, and limit each direction's bandwidth."""
        self.latency = latency
        self.up, self.down = Link(bits_per_second), Link(bits_per_second)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.store = http.client.HTTPConnection(self.server.upstream)
        try:
            super().handle()
        except ConnectionError:  # the client was killed, or gave up
            pass
        finally:
            self.store.close()

    def relay(self):
        proxy = self.server
        length = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(length)
        if len(body) < length:
            raise ConnectionResetError
        time.sleep(proxy.latency)
        proxy.up.carry(length)
        proxy.requests.append((self.command, self.path, length))
        request = Request(self.command, self.path, {k.lower(): v for k, v in self.headers.items()}, body)
        reply = proxy.rule(request, lambda: self.forward(request)) if proxy.rule else self.forward(request)
        if reply is None:
            self.connection.shutdown(socket.SHUT_RDWR)
            raise ConnectionResetError
        self.send_response_only(reply.status)
        headers = {"content-length": str(len(reply.body))} | reply.headers
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        for start in range(0, len(reply.body), SLICE_BYTES):
            piece = reply.body[start : start + SLICE_BYTES]
            proxy.down.carry(len(piece))
            self.wfile.write(piece)
        self.close_connection = int(headers["content-length"]) > len(reply.body)

    do_GET = do_PUT = do_POST = do_HEAD = do_DELETE = relay

    def forward(self, request):
        # The Host header goes through unchanged, because it is signed.
        self.store.request(request.method, request.path, request.body, request.headers)
        response = self.store.getresponse()
        dropped = ("transfer-encoding", "connection")
        headers = {k.lower(): v for k, v in response.getheaders() if k.lower() not in dropped}
        return Reply(response.status, headers, response.read())
