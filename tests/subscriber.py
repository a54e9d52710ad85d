"""Subscribers on loopback ports of their own: a web server and a mail server that keep what they get."""

import email
import email.policy
import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import StreamRequestHandler, ThreadingTCPServer
from time import time

from standardwebhooks import Webhook

SECRET = "whsec_" + "c2VjcmV0" * 4


@dataclass(frozen=True)
class Request:
    path: str
    headers: dict
    body: bytes
    status: int
    at_s: float

    @property
    def stated_bytes(self):
        return next(int(value) for name, value in self.headers.items() if name.lower() == "content-length")

    def verified(self):
        return Webhook(SECRET).verify(self.body, self.headers)

    def json(self):
        return json.loads(self.body)


class _Serving:
    daemon_threads = True

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        self.address = f"127.0.0.1:{self.server_address[1]}"
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class Subscriber(_Serving, ThreadingHTTPServer):
    """Answers with `status`, a number or a function of the body, and `headers`, once `answering` is set."""

    def __init__(self, status=204):
        super().__init__(("127.0.0.1", 0), _PostHandler)
        self.url = f"http://127.0.0.1:{self.server_address[1]}/hook"
        self.status, self.headers, self.requests = status, {}, []
        self.answering = threading.Event()
        self.answering.set()

    @property
    def accepted(self):
        return [request for request in self.requests if request.status < 300]

    def subscription(self, name="hook"):
        return {"name": name, "url": self.url, "secret": SECRET}

    def toml(self, name="hook", **more):
        fields = self.subscription(name) | more
        return "[[subscriptions]]\n" + "".join(
            f"{key} = {json.dumps(value)}\n" for key, value in fields.items()
        )


class _PostHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        server, body = self.server, self.rfile.read(int(self.headers["content-length"]))
        status = server.status(body) if callable(server.status) else server.status
        headers = {name.lower(): value for name, value in self.headers.items()}
        server.requests.append(Request(self.path, headers, body, status, time()))
        server.answering.wait()
        self.send_response(status)
        for name, value in {"content-length": "0", **server.headers}.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *_):
        pass


class Mailbox(_Serving, ThreadingTCPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _SmtpHandler)
        port = self.server_address[1]
        self.url = f"mailto://127.0.0.1:{port}?smtp=127.0.0.1&from=qarwatch@example.com&to=fuel@example.com"
        self.messages = []


class _SmtpHandler(StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"220 ready\r\n")
        for line in self.rfile:
            verb = line.strip().upper()
            if verb == b"DATA":
                self.wfile.write(b"354 go on\r\n")
                text = b"".join(each.removeprefix(b".") for each in iter(self.rfile.readline, b".\r\n"))
                self.server.messages.append(email.message_from_bytes(text, policy=email.policy.default))
            self.wfile.write(b"221 bye\r\n" if verb == b"QUIT" else b"250 ok\r\n")
