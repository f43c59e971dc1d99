"""A stand-in for the utility's billing system. Run it with: python3 backend.py [PORT]"""

import json
import os
import sys
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

TOKEN = os.environ.get("UTILITY_TOKEN", "example-token")
GOOD_CARD = "4111111111111111"  # every other is declined

customer = {
    "account": "20481632",
    "phone": "+14125550100",
    "street": "Elm Street",
    "balance": "84.20",
}


class Billing(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        url = urlsplit(self.path)
        query = parse_qsl(url.query)
        found = url.path == "/customers" and query and all(customer.get(k) == v for k, v in query)
        if self.admitted():
            self.reply(200 if found else 404, customer if found else None)

    def do_POST(self) -> None:
        given = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if not self.admitted():
            return
        if self.path == "/outages":
            self.reply(201, {"until": "18:30"})
        elif self.path != "/payments":
            self.reply(404)
        elif given["card"] == GOOD_CARD:
            customer["balance"] = str(Decimal(customer["balance"]) - Decimal(given["amount"]))
            self.reply(201, {"code": "K7Q2"})
        else:
            self.reply(402)

    def admitted(self) -> bool:
        has_token = self.headers["Authorization"] == f"Bearer {TOKEN}"
        if not has_token:
            self.reply(401)
        return has_token

    def reply(self, status: int, value: object = None) -> None:
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(value).encode())

    def log_message(self, *_: object) -> None:
        """Quiet, because a URL may hold an account number."""


server = HTTPServer(("127.0.0.1", int(sys.argv[1]) if sys.argv[1:] else 8002), Billing)
print(f"http://127.0.0.1:{server.server_port}", flush=True)
server.serve_forever()
