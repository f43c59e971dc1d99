"""Compiles `http`, `record` and `transfer`."""

import re

from ivr.dialog import schema
from ivr.dialog.destinations import Destinations
from ivr.dialog.errands import Backend, Referral, Voicemail, join_url
from ivr.dialog.sandbox import Inserted
from ivr.dialog.scope import Scope
from ivr.dialog.templates import Template, TemplateError
from ivr.source.text import Text

_HTTP_HEADER = re.compile(r"(?!(content-length|transfer-encoding)$)[\w-]+", re.I | re.A)
_SIP_HEADER = re.compile(r"X-[\w-]+|User-to-User", re.I | re.A)


def backend(scope: Scope, http: schema.Http) -> Backend:
    method = http.method or ("GET" if http.body is None else "POST")
    headers = _http_headers(scope, http.headers)
    return Backend(method, _url(scope, http.url), headers, scope.data(http.body), http.timeout)


def voicemail(scope: Scope, record: schema.Record) -> Voicemail:
    url = _url(scope, record.deliver) if record.deliver else None
    return Voicemail(record.max, url, _http_headers(scope, record.headers))


def referral(scope: Scope, transfer: schema.Transfer, known: Destinations) -> Referral | None:
    number, caller_id = (t and scope.template(t) for t in (transfer.number, transfer.caller_id))
    for name in transfer.headers:
        if not _SIP_HEADER.fullmatch(name):
            scope.problems.add(name, "a SIP header's name must start with X-, or be User-to-User")
    if transfer.caller_id and not transfer.ring:
        scope.problems.add(
            transfer.caller_id, "caller_id needs `ring`; after a REFER, the PBX sets it"
        )
    headers = {str(name): scope.template(value) for name, value in transfer.headers.items()}
    if not scope.problems.check_name("destination", transfer.to, known):
        return None
    address = known[transfer.to]
    if address.takes_number and not transfer.number:
        scope.problems.add(transfer.to, f"destination {transfer.to!r} needs a `number`")
    elif transfer.number and not address.takes_number:
        scope.problems.add(
            transfer.number, f"destination {transfer.to!r} has no {{number}} in its uri"
        )
    elif transfer.number and "{" not in transfer.number and not address.dial(transfer.number):
        scope.problems.add(
            transfer.number, f"destination {transfer.to!r} does not allow this number"
        )
    return Referral(
        str(transfer.to), address, number or None, transfer.ring, caller_id or None, headers
    )


def _http_headers(scope: Scope, headers: schema.Headers) -> dict[str, Template]:
    for name in headers:
        if not _HTTP_HEADER.fullmatch(name):
            scope.problems.add(name, f"{name!r} cannot be set as a header")
    return {str(name): scope.template(value) for name, value in headers.items()}


def _url(scope: Scope, source: Text) -> Template:
    """Tries the start of the URL, which may depend on nothing but `ivr.yaml`."""
    template = scope.template(source)
    start = re.match(r"(?:[^{]|\{\{ *(?:settings|secrets)\.[\w.]+ *\}\})*", source)
    rest = source[start.end() :] if start else ""
    if start and template.source and not re.match(r"\{%|\{\{[^}]*\b(settings|secrets)\b", rest):
        try:
            pieces = Template(Text(start[0], source.place)).pieces(scope.library.given)
            join_url([*pieces, Inserted("x", trusted=False)] if rest else pieces)
        except TemplateError:
            pass  # an unknown setting, which has been reported
        except ValueError as error:
            scope.problems.add(source, str(error))
    return template
