"""A web server on this machine that serves a folder, and can be told to misbehave."""

import re
import threading
from collections import defaultdict
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


class Server(ThreadingHTTPServer):
    """`faults[name]` lists what happens to the next requests for a file of that name."""

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), Handler)
        self.folder, self.faults, self.requests = Path(folder), defaultdict(list), []
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.stalled, self.closing = threading.Event(), threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """Clients that we kill leave broken pipes."""


class Handler(SimpleHTTPRequestHandler):
    def __init__(self, request, address, server):
        super().__init__(request, address, server, directory=server.folder)

    def log_message(self, *_):
        pass

    def do_GET(self):
        self.server.requests.append(self.path)
        self.path = self.path.removeprefix(self.server.url)  # as a proxy receives it
        self.path = re.sub(r"acc\.cgi\?.*acc=(\w+).*", r"\1.txt", self.path)  # GEO's platform query
        self.path = re.sub(r"download/\?.*file=", "download/", self.path)
        file = Path(self.translate_path(self.path))
        faults = self.server.faults[file.name]
        if not faults:
            return super().do_GET()
        fault = faults.pop(0)
        if isinstance(fault, int):
            return self.send_error(fault)
        if fault == "silent":
            return self.server.closing.wait(1)
        body = file.read_bytes()
        if fault == "html":
            body = b"<!DOCTYPE html><html><body>Service unavailable</body></html>"
        if fault == "checksum":
            body = body[:-8] + bytes([body[-8] ^ 1]) + body[-7:]
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        if fault == "encoded":
            self.send_header("Content-Encoding", "gzip")
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if fault in ("cut", "stall") else body)
        if fault == "stall":
            self.wfile.flush()
            self.server.stalled.set()
            self.server.closing.wait(20)
