"""Lets in only the administrator's own browser, on the console's own pages."""

from http import HTTPStatus
from secrets import compare_digest

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from ivr.telephony.address import LOOPBACK, Address

MAX_BODY_BYTES = 1_000_000

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    def __init__(self, app: ASGIApp, token: str, address: Address) -> None:
        self._app = app
        self._token = token
        self._hosts = {address.host, LOOPBACK, "localhost", "[::1]"}  # a tunnel may use any port
        self._cookie = f"ivr-console-{address.port}"  # a browser shares cookies between ports

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        request = HTTPConnection(scope)
        instead = self._refusal(request) or self._admission(request)
        closed = instead and scope["type"] == "websocket"
        await (WebSocketClose() if closed else instead or self._app)(scope, receive, send_guarded)

    def _refusal(self, request: HTTPConnection) -> Response | None:
        headers = request.headers
        host, length = headers.get("host", ""), headers.get("content-length", "0")
        name, _, port = host.rpartition(":")
        if (name if port.isdecimal() else host).lower() not in self._hosts:
            return _plain(HTTPStatus.FORBIDDEN, "The console answers only as localhost.")
        # Another port of this machine counts as the same site, so a SameSite cookie is not enough.
        is_own = headers.get("sec-fetch-site", "none") in ("none", "same-origin")
        if not is_own or headers.get("origin", f"http://{host}") != f"http://{host}":
            return _plain(HTTPStatus.FORBIDDEN, "The console refuses requests from other sites.")
        if "transfer-encoding" in headers or int(length) > MAX_BODY_BYTES:
            return _plain(HTTPStatus(413), "A request may hold up to 1 MB, of a stated length.")
        return None

    def _admission(self, request: HTTPConnection) -> Response | None:
        """The printed address trades its token for a cookie, to keep it out of later addresses."""
        if self._is_token(request.query_params.get("token", "")):
            rest = request.url.remove_query_params("token")
            response = RedirectResponse(str(rest), HTTPStatus.SEE_OTHER)
            response.set_cookie(self._cookie, self._token, httponly=True, samesite="strict")
            return response
        if self._is_token(request.cookies.get(self._cookie, "")):
            return None
        advice = "Open the address that `ivr console` printed, with its token."
        return _plain(HTTPStatus.UNAUTHORIZED, advice)

    def _is_token(self, given: str) -> bool:
        return compare_digest(given.encode(), self._token.encode())


def _plain(status: HTTPStatus, text: str) -> Response:
    return PlainTextResponse(f"{text}\n", status)
