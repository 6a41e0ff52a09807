"""A provider's login service on loopback, whose refresh tokens work once. Every login here is made up.

The programs have their providers' addresses built in, so this is their proxy, and it answers everything itself.
"""

import base64
import json
import re
import ssl
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_HOSTS = ("platform.claude.com", "api.anthropic.com", "auth.openai.com", "oauth2.googleapis.com")


def web_token(expires):
    claims = {"exp": int(expires), "https://api.openai.com/auth": {"chatgpt_account_id": "made-up"}}
    return f"e30.{base64.urlsafe_b64encode(json.dumps(claims).encode()).decode().rstrip('=')}.e30"


class TokenServer(ThreadingHTTPServer):
    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.offered = []
        self.lock = threading.Lock()
        new = "openssl req -x509 -newkey rsa:2048 -nodes -days 1"
        names = ",".join(f"DNS:{host}" for host in _HOSTS)
        own = f"-CA ca.pem -CAkey ca.key -addext subjectAltName={names} -addext basicConstraints=CA:FALSE"
        for rest in ("-subj /CN=ca -keyout ca.key -out ca.pem", f"-subj /CN=host -keyout host.key -out host.pem {own}"):
            subprocess.run(f"{new} {rest}".split(), cwd=folder, check=True, capture_output=True)
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.tls.load_cert_chain(folder / "host.pem", folder / "host.key")
        self.certificate = str(folder / "ca.pem")
        self.environment = {
            **dict.fromkeys(("HTTPS_PROXY", "https_proxy"), f"http://127.0.0.1:{self.server_port}"),
            **dict.fromkeys(("NO_PROXY", "no_proxy"), "127.0.0.1"),
            **dict.fromkeys(("NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE"), self.certificate),
        }
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def handle_error(self, request, client_address):
        """Programs turn down the certificate for any other host."""


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_CONNECT(self):
        self.send_response(200)
        self.end_headers()
        with self.server.tls.wrap_socket(self.connection, server_side=True) as inside:
            _Handler(inside, self.client_address, self.server)

    def do_GET(self):
        self._send(404, {})

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        if not (self.path.endswith("/token") and (token := re.search(rb"refresh-\d+", body))):
            return self._send(404, {})
        with self.server.lock:
            is_spent = token[0].decode() in self.server.offered
            self.server.offered.append(token[0].decode())
            following = f"refresh-{len(self.server.offered)}"
        if is_spent:
            return self._send(400, {"error": "invalid_grant"})
        # Long enough for a call beside this one to offer the same token.
        time.sleep(1)
        fresh = web_token(time.time() + 86400)
        tokens = {"access_token": fresh, "id_token": fresh, "refresh_token": following}
        return self._send(200, {**tokens, "expires_in": 86400, "scope": "user:inference"})

    def _send(self, status, value):
        text = json.dumps(value).encode()
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(text)))
        self.end_headers()
        self.wfile.write(text)
