"""A second address for a deployment, which a test can open late or make unreliable."""

import contextlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from teamgraph_core.client.http import Client


@contextlib.contextmanager
def forwarding(url, *, port=0, loses_answer=lambda body: False, fails=lambda path, body: False):
    """Yields its own URL. It answers in chunks, as many proxies do."""

    class Forward(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            headers = {name: value for name, value in self.headers.items() if name != "Host"}
            if fails(self.path, body):
                status, answer = 500, b'{"error": {"code": "internal", "message": "Something broke."}}'
            else:
                status, answer = Client(url).send("POST", self.path, body, headers, 60)
            self.wfile.write(b"HTTP/1.1 %d OK\r\nTransfer-Encoding: chunked\r\n\r\n" % status)
            for chunk in [answer[:5]] if loses_answer(body) else [answer[:5], answer[5:], b""]:
                self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))

    with ThreadingHTTPServer(("127.0.0.1", port), Forward) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
