"""Answers a SIP digest challenge (RFC 3261 §22, RFC 8760)."""

import hashlib
from secrets import token_hex
from urllib.request import parse_http_list

from ivr.telephony.sip import Message

_HASHES = {"MD5": "md5", "SHA-256": "sha256", "SHA-512-256": "sha512_256"}
_HEADERS = {
    401: ("www-authenticate", "Authorization"),
    407: ("proxy-authenticate", "Proxy-Authorization"),
}


def authorization(
    request: Message, refusal: Message, login: tuple[str, str]
) -> tuple[str, str] | None:
    """The header that answers the first challenge that we can meet, if there is one."""
    asked, answered = _HEADERS.get(refusal.status or 0, ("", ""))
    for header in refusal.all(asked):
        scheme, _, rest = header.partition(" ")
        pairs = (item.partition("=") for item in parse_http_list(rest))
        challenge = {key.strip().lower(): value.strip().strip('"') for key, _, value in pairs}
        if scheme.lower() == "digest" and (
            answer := digest(challenge, request.method, request.uri, login, token_hex(8))
        ):
            return answered, answer
    return None


def digest(
    challenge: dict[str, str], method: str, uri: str, login: tuple[str, str], cnonce: str
) -> str | None:
    algorithm = challenge.get("algorithm", "MD5")
    qops = challenge.get("qop", "").replace(",", " ").split()
    if algorithm.upper() not in _HASHES or (qops and "auth" not in qops):
        return None

    def hashed(*parts: str) -> str:
        text = ":".join(parts).encode("latin-1")
        return hashlib.new(_HASHES[algorithm.upper()], text).hexdigest()

    user, password = (text.encode().decode("latin-1") for text in login)  # as a Message holds text
    realm, nonce = challenge.get("realm", ""), challenge.get("nonce", "")
    protection = ("00000001", cnonce, "auth") if qops else ()
    response = hashed(hashed(user, realm, password), nonce, *protection, hashed(method, uri))
    quoted = {"username": user, "realm": realm, "nonce": nonce, "uri": uri, "response": response}
    if "opaque" in challenge:
        quoted["opaque"] = challenge["opaque"]
    fields = [f"{key}={_quote(value)}" for key, value in quoted.items()]
    fields.append(f"algorithm={algorithm}")
    if qops:
        fields.append(f'qop=auth, nc=00000001, cnonce="{cnonce}"')
    return "Digest " + ", ".join(fields)


def _quote(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'
