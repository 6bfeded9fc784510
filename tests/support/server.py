"""A loopback HTTP server with scripted replies."""

import http.server


class Server(http.server.ThreadingHTTPServer):
    """`replies` maps a part of a path to bytes, a status, or a function of the handler. The rest is 404."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.replies, self.asked = {}, []

    def handle_error(self, *_):
        pass


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        reply = next((reply for part, reply in self.server.replies.items() if part in self.path), 404)
        if callable(reply):
            reply(self)
        elif isinstance(reply, int):
            self.send_error(reply)
        else:
            self.send(reply)

    def send(self, body, length=None):
        self.send_response(200)
        self.send_header("Content-Length", str(length or len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        """Suppress the request log."""
