"""A stand-in for the clinic's booking system. Run it with: python3 backend.py [PORT]"""

import json
import sys
import time
from datetime import date
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

BIRTHDAYS = {"123456": "1968-06-18"}
TIMES = ["09:00", "10:00", "11:30", "14:30", "16:00"]

booked: set[tuple[str, str, str]] = set()


def free_times(doctor: str, day: str) -> list[str]:
    if date.fromisoformat(day).weekday() > 4:
        return []
    return [at for at in TIMES if (doctor, day, at) not in booked]


class Clinic(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        url = urlsplit(self.path)
        query = dict(parse_qsl(url.query))
        if url.path == "/free":
            self.reply(200, free_times(query["doctor"], query["date"]))
        else:
            self.reply(404)

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.path == "/voicemail":
            Path("voicemail").mkdir(exist_ok=True)
            Path(f"voicemail/{time.time_ns()}.wav").write_bytes(body)
            self.reply(201)
        elif self.path == "/verify":
            given = json.loads(body)
            self.reply(200 if BIRTHDAYS.get(given["patient"]) == given["born"] else 403)
        elif self.path == "/appointments":
            visit = json.loads(body)
            is_free = visit["time"] in free_times(visit["doctor"], visit["date"])
            booked.add((visit["doctor"], visit["date"], visit["time"]))
            self.reply(201 if is_free else 409)
        else:
            self.reply(404)

    def reply(self, status: int, value: object = None) -> None:
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(value).encode())

    def log_message(self, *_: object) -> None:
        """Quiet, so that it can share a terminal with `ivr chat`."""


server = HTTPServer(("127.0.0.1", int(sys.argv[1]) if sys.argv[1:] else 8001), Clinic)
print(f"http://127.0.0.1:{server.server_port}", flush=True)
server.serve_forever()
