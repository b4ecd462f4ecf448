"""The frame of a paid API's stand-in: an HTTP server on loopback."""

import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Provider:
    """A subclass defines `answer(path, headers, body)`, which returns a status and a JSON value or bytes."""

    def __init__(self):
        provider = self

        class Handler(BaseHTTPRequestHandler):
            def respond(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                status, reply = provider.answer(self.path, self.headers, json.loads(body or "null"))
                data = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
                # A client that gave up has closed its connection.
                with contextlib.suppress(ConnectionError):
                    self.send_response(status)
                    self.send_header(
                        "Content-Type", "text/event-stream" if data.startswith(b"event:") else "application/json"
                    )
                    self.send_header("Content-Length", str(len(data)))
                    self.end_headers()
                    self.wfile.write(data)

            do_GET = do_POST = respond  # noqa: N815

            def log_message(self, *arguments):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self._server.shutdown()
        self._server.server_close()
