"""Who may call, registration, and the addresses that we give."""

import asyncio
import re

import pytest

from ivr.caller.phone import Phone
from ivr.errors import SourceError, UserError
from ivr.site.site import load_config
from ivr.telephony import registration
from ivr.telephony.address import Address
from ivr.telephony.config import TelephonyConfig
from ivr.telephony.digest import digest
from ivr.telephony.exchange import Exchange
from ivr.telephony.network import Network
from ivr.telephony.sip import uri_of
from tests.telephony.programs import free_port, kamailio, needs
from tests.telephony.rig import Peer, exchange, until
from tests.telephony.test_signalling import talks_both_ways

# A PBX with one extension, 700, to which it sends every call.
PBX = """#!KAMAILIO
listen=udp:127.0.0.1:PORT
children=1
disable_tcp=yes
auto_aliases=no
MODULES
modparam("registrar", "min_expires", 1)
modparam("registrar", "max_expires", 2)
modparam("auth", "algorithm", "ALGORITHM")
request_route {
    if (is_method("REGISTER")) {
        if (!pv_www_authenticate("pbx", "pässword", "0")) {
            www_challenge("pbx", "1");
            exit;
        }
        save("location");
        xlog("L_WARN", "registered for $hdr(Expires)\\n");
        exit;
    }
    if (!has_totag() && !lookup("location", "sip:700@127.0.0.1")) {
        sl_send_reply("404", "Not Found");
        exit;
    }
    t_relay();
}
"""


def pbx(folder, algorithm="MD5"):
    modules = "kex tm sl pv textops siputils xlog usrloc registrar auth".split()
    loads = "\n".join(f'loadmodule "{name}.so"' for name in modules)
    text = PBX.replace("PORT", str(port := free_port())).replace("ALGORITHM", algorithm)
    (folder / "kamailio.cfg").write_text(text.replace("MODULES", loads), "utf-8")
    return {"host": f"127.0.0.1:{port}", "username": "700", "password": "pässword"}


@needs("kamailio", "kamailio")
@pytest.mark.parametrize("algorithm", ["MD5", "SHA-256"])
async def test_an_extension_registers_refreshes_takes_a_call_and_leaves(tmp_path, algorithm):
    trunk = pbx(tmp_path, algorithm)
    with kamailio(tmp_path, trunk["host"]) as log:
        async with exchange(trunks={"pbx": trunk}) as rig:
            await until(lambda: log().count("registered for 300") >= 2)
            await until(lambda: rig.status.registrations == {"pbx": True})
            async with rig.call(Phone(f"sip:+14125550123@{trunk['host']}")) as (phone, leg):
                assert leg.callee == "+14125550123"
                await talks_both_ways(phone, leg, 500)
        await until(lambda: "registered for 0" in log())


async def test_registration_is_tried_again_until_it_works(monkeypatch, caplog):
    monkeypatch.setattr(registration, "_FIRST_RETRY_S", 0.05)
    challenge = "WWW-Authenticate", 'Digest realm="r", nonce="n", qop="auth,auth-int"'
    answers = iter(
        [
            ("503 Service Unavailable",),
            *[("401 Unauthorized", challenge)] * 3,
            ("423 Interval Too Brief", ("Min-Expires", "900")),
        ]
    )

    def answer(request, given={}):  # noqa: B006
        if request.branch not in given:
            status, *headers = next(answers, ["200 OK"])
            given[request.branch] = request.response(status, "t", *headers)
        return given[request.branch]

    async with Peer() as registrar:
        registrar.answer = answer
        trunk = {"host": str(registrar.address), "username": "acme", "password": "hunter2"}
        async with exchange(trunks={"carrier": trunk}) as rig:
            await until(lambda: rig.status.registrations["carrier"])
    requests = registrar.requests("REGISTER")
    assert [request.get("expires") for request in requests[-2:]] == ["900", "0"]
    assert [r.sequence for r in requests] == sorted({r.sequence for r in requests})
    assert "carrier: cannot register: '401 Unauthorized'; check the username" in caplog.text
    assert "hunter2" not in caplog.text


def test_the_digest_example_of_rfc_2617():
    challenge = {"realm": "testrealm@host.com", "nonce": "dcd98b7102dd2f0e8b11d0f600bfb0c093"}
    login = "Mufasa", "Circle Of Life"
    answer = digest(
        challenge | {"qop": "auth,auth-int"}, "GET", "/dir/index.html", login, "0a4f113b"
    )
    assert 'response="6629fae49393a05397450978507c4ef1"' in answer


@pytest.mark.parametrize(
    "settings", [{"allow": "127.0.0.2/31"}, {"trunks": {"pbx": "127.0.0.2:9"}}]
)
async def test_only_allowed_sources_may_call(settings, caplog):
    async with exchange(**settings) as rig, Peer("127.0.0.2") as pbx, Peer("127.0.0.4") as other:
        for method in ("INVITE", "OPTIONS"):
            assert (await other.ask(other.request(method, rig.uri), rig.address)).status == 403
        invite = pbx.request("INVITE", rig.uri)
        invite.put_body(invite.body.replace(b"127.0.0.1", b"127.0.0.2"))
        assert (await pbx.ask(invite, rig.address)).status == 200
        assert (await other.ask(invite.sibling("CANCEL"), rig.address)).status == 403
        assert rig.status.refusals == {"not_allowed": 1}
    assert "refused a call from 127.0.0.4: its address is not under `allow`" in caplog.text


async def test_listening_everywhere_gives_each_peer_an_address_that_it_can_reach():
    async with exchange(listen="0.0.0.0:0", allow="127.0.0.1") as rig, rig.call() as (phone, leg):
        assert phone.dialog.target == f"sip:ivr@{rig.address}"
        await talks_both_ways(phone, leg, 500)


async def test_the_public_address_and_the_rtp_ports_are_those_in_the_answer():
    settings = {"public_address": "127.0.0.77:5099", "rtp_ports": "31001-31009"}
    async with exchange(**settings) as rig, Peer() as peer:
        answers = await asyncio.gather(
            *(peer.ask(peer.request("INVITE", rig.uri), rig.address) for _ in range(4))
        )
    assert {uri_of(answer.get("contact")) for answer in answers} == {"sip:ivr@127.0.0.77:5099"}
    bodies = b"".join(answer.body for answer in answers)
    assert set(re.findall(rb"IN IP4 (\S+)", bodies)) == {b"127.0.0.77"}
    assert sorted(map(int, re.findall(rb"m=audio (\d+)", bodies))) == [31002, 31004, 31006, 31008]


def test_local_networks_are_given_the_local_address():
    config = TelephonyConfig(public_address="203.0.113.7", local_networks="10.0.0.0/8")
    network = Network(config, Address("10.0.0.2", 5080))
    assert str(network.seen_from(Address("10.1.1.1", 5060))) == "10.0.0.2:5080"
    assert str(network.seen_from(Address("198.51.100.1", 5060))) == "203.0.113.7:5080"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (
            {"listen": "0.0.0.0:5060"},
            "anyone could call 0.0.0.0:5060: name your PBX or carrier under `allow` or `trunks` "
            "in ivr.yaml",
        ),
        (
            {"rtp_ports": "4000-4019"},
            "rtp_ports 4000-4019 is too few for 20 calls, which take two each",
        ),
    ],
)
def test_settings_that_stop_the_start(settings, message):
    with pytest.raises(UserError) as error:
        Exchange(TelephonyConfig(**settings))
    assert str(error.value) == message


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "listen: 5060",
            "1:9: listen: expected a host name or IPv4 address, with :PORT if need be",
        ),
        (
            "allow: [10.0.0.0/33]",
            "1:9: allow: expected an IPv4 address or network, such as 10.0.0.0/24",
        ),
        ("allow: [{a: b}]", "1:1: allow: expected an IPv4 address or network, such as 10.0.0.0/24"),
        (
            "rtp_ports: 9000-80",
            "1:12: rtp_ports: expected a range from 1024 to 65535, such as 20000-29999",
        ),
        (
            "overflow: queue",
            "1:11: overflow: expected a SIP address, such as sip:queue@pbx.example.com",
        ),
        ("trunks: {a: {host: h, password: p}}", "1:10: a: a password needs a username"),
        (
            "trunks: {a: {host: h, username: u}}",
            "1:10: a: a username needs a password, or `register: false`",
        ),
        (
            "trunks: {a: {host: h, register: yes}}",
            "1:10: a: registering needs a username and a password",
        ),
        (
            "trunks: {a: {host: h, username: u, password: ''}}",
            "1:46: password: expected one line of text",
        ),
    ],
)
def test_mistakes_in_ivr_yaml(write, text, message):
    with pytest.raises(SourceError) as error:
        load_config(write("ivr.yaml", text).parent)
    assert str(error.value) == f"ivr.yaml:{message}"
