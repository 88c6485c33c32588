"""A network between the browser and the test's own installation, which the test can cut."""

import select
import socket
import threading
from contextlib import suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer


class Handler(BaseRequestHandler):
    def handle(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.server.target)) as upstream:
            other = {self.request: upstream, upstream: self.request}
            while True:
                ready = select.select(list(other), [], [], 0.02)[0]
                if self.server.cut:
                    return
                for end in ready:
                    if not (data := end.recv(65536)):
                        return
                    other[end].sendall(data)


class Relay(ThreadingTCPServer):
    request_queue_size = 64

    def __init__(self, target_port):
        super().__init__(("127.0.0.1", 0), Handler)
        self.target = target_port
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.cut = False

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.cut = True
        self.shutdown()
        self.server_close()
