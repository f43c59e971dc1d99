import asyncio
from contextlib import AsyncExitStack

import pytest

from ivr.call import transfer as transfers
from ivr.call.transfer import transfer
from ivr.caller.phone import Phone
from ivr.dialog.messages import Failure, Transfer
from ivr.telephony.config import Trunk
from ivr.telephony.dialling import identity
from ivr.telephony.leg import HungUpError
from ivr.telephony.sip import uri_of
from tests.telephony.rig import Agent, exchange, holds, tone, until

DESK = "sip:desk@pbx.invalid"  # only ever named in a REFER
INJECTION = {"X-Note": "é & ü\r\nRoute: <sip:elsewhere.invalid>"}
RINGING, OK = "180 Ringing", "200 OK"


class Pbx(Phone):
    """Gives `answer` to a REFER, and then the NOTIFYs in `news`."""

    def __init__(self, rig, answer="202 Accepted", news=()):
        super().__init__(rig.uri)
        self.answer, self.news, self.refers = answer, news, []

    def respond(self, request):
        if request.method == "REFER":
            self.refers.append(request)
            if not self.answer.startswith("2"):
                return request.response(self.answer, "")
        return super().respond(request)

    async def notify(self, refer):
        for status in self.news:
            await asyncio.sleep(0.1)
            state = "active;expires=60" if status < "2" else "terminated;reason=noresource"
            headers = ("Event", "refer"), ("Subscription-State", state)
            kind = "Content-Type", "message/sipfrag"
            await self.request("NOTIFY", *headers, kind, body=f"SIP/2.0 {status}\r\n")


def bridge(leg, agent, ring_s=30, **options):
    return asyncio.create_task(transfer(leg, Transfer((), agent.uri, ring_s, **options)))


@pytest.mark.parametrize(
    ("answer", "news", "reasons"),
    [
        ("202 Accepted", ["100 Trying", RINGING, OK], None),
        ("202 Accepted", ["100 Trying", "486 Busy Here"], ("486", "busy")),
        ("202 Accepted", ["480 Temporarily Unavailable"], ("480", "no_answer")),
        ("403 Forbidden", [], ("403",)),
        ("501 Not Implemented", [], ("501",)),
    ],
)
async def test_what_becomes_of_a_refer(answer, news, reasons):
    async with exchange() as rig, rig.call(Pbx(rig, answer, news)) as (phone, leg):
        for _ in range(2 if reasons else 1):  # a failure leaves the call fit for another try
            assert await transfer(leg, Transfer((), DESK)) == (reasons and Failure(reasons))
        assert not phone.ended.is_set()


async def test_a_202_with_no_notify_fails_but_a_ringing_destination_gets_longer(monkeypatch):
    monkeypatch.setattr(transfers, "NOTIFY_S", 1.5)
    async with (
        exchange() as rig,
        rig.call(Pbx(rig)) as (_, mute),
        rig.call(Pbx(rig, news=[RINGING])) as (phone, ringing),
    ):
        waiting = asyncio.create_task(transfer(ringing, Transfer((), DESK)))
        assert await transfer(mute, Transfer((), DESK)) == Failure(("timeout", "no_answer"))
        await until(lambda: holds(phone.media.heard, 450))  # ringback
        assert not waiting.done()
        await phone.request("BYE")  # as a PBX does when it has taken the call over
        assert await waiting is None


async def test_a_refer_carries_values_as_text_only():
    async with exchange() as rig, rig.call(Pbx(rig, news=[OK])) as (phone, leg):
        await transfer(leg, Transfer((), DESK, headers=INJECTION))
        refer = phone.refers[0]
        assert refer.get("x-note").encode("latin-1").decode() == (
            "é & ü Route: <sip:elsewhere.invalid>"
        )
        assert uri_of(refer.get("refer-to")) == (
            f"{DESK}?X-Note=%C3%A9%20%26%20%C3%BC%20Route%3A%20%3Csip%3Aelsewhere.invalid%3E"
        )
        assert not refer.all("route")


async def test_headers_fit_up_to_their_limit(caplog):
    async with exchange() as rig, rig.call(Pbx(rig, news=[OK])) as (_, leg):
        long, too_long = ({"X-A": "&" * length} for length in (594, 595))
        assert await transfer(leg, Transfer((), DESK, headers=too_long)) == Failure(("513",))
        assert await transfer(leg, Transfer((), DESK, headers=long)) is None
    assert "its headers do not fit in a SIP message" in caplog.text


@pytest.mark.parametrize("first_to_leave", ["caller", "agent"])
async def test_a_bridge_rings_then_carries_audio_and_keys(first_to_leave):
    async with (
        exchange() as rig,
        Agent(rig, RINGING) as agent,
        rig.call(Phone(rig.uri, "+14125550100")) as (phone, leg),
    ):
        bridged = bridge(leg, agent, headers=INJECTION)
        await until(lambda: holds(phone.media.heard, 450) and agent.got("INVITE"))
        invite = agent.got("INVITE")[0]
        assert uri_of(invite.get("from")) == "sip:+14125550100@127.0.0.1"
        assert invite.get("x-note").endswith("Route: <sip:elsewhere.invalid>")
        assert not invite.all("route")
        agent.send(invite, OK)
        await until(lambda: agent.got("ACK"))
        await asyncio.gather(phone.media.play(tone(1000)), agent.media.play(tone(2000)))
        await until(lambda: holds(agent.media.heard, 1000) and holds(phone.media.heard, 2000))
        await phone.media.press("7")
        await until(lambda: agent.media.keys == "7")
        leaver, other = (phone, agent) if first_to_leave == "caller" else (agent, phone)
        assert (await leaver.request("BYE")).status == 200
        leaver.ended.set()
        assert await bridged is None
        leg.hang_up()
        await other.ended.wait()
        assert await rig.is_empty()


@pytest.mark.parametrize(
    ("script", "reasons"),
    [
        (["486 Busy Here"], ("486", "busy")),
        ([RINGING, "603 Decline"], ("603",)),
        (["302 Moved Temporarily"], ("302",)),  # never followed: it names another destination
        (["401 Unauthorized"], ("401",)),
    ],
)
async def test_a_refused_bridge_gives_the_caller_back(script, reasons):
    async with exchange() as rig, Agent(rig, *script) as agent, rig.call() as (phone, leg):
        assert await bridge(leg, agent) == Failure(reasons)
        await until(lambda: agent.got("ACK"))
        assert len({invite.branch for invite in agent.got("INVITE")}) == 1
        assert (rig.status.calls, phone.ended.is_set()) == (1, False)


async def test_a_bridge_that_asks_for_tls_is_not_sent_in_the_clear(caplog):
    async with exchange() as rig, Agent(rig, OK) as agent, rig.call() as (_, leg):
        agent.uri += ";transport=tls"
        assert (await bridge(leg, agent), agent.requests) == (Failure(("503",)), [])
    assert "cannot dial: a bridge uses UDP; for TCP or TLS, make Kamailio its trunk" in caplog.text


async def test_ringing_for_too_long_is_no_answer():
    async with exchange() as rig, Agent(rig, RINGING) as agent:
        async with rig.call() as (_, leg):
            ringing = bridge(leg, agent, ring_s=2)
            assert await ringing == Failure(("no_answer",))
            await until(lambda: agent.got("CANCEL"))
        assert await rig.is_empty()


async def test_destinations_that_never_respond_cost_callers_no_place():
    async with exchange() as rig, Agent(rig) as agent, AsyncExitStack() as stack:
        _, leg = await stack.enter_async_context(rig.call())
        for _ in range(6):
            assert await bridge(leg, agent, ring_s=0.3) == Failure(("no_answer",))
        for _ in range(3):
            await stack.enter_async_context(rig.call())


async def test_a_caller_who_hangs_up_while_it_rings_has_abandoned():
    async with exchange() as rig, Agent(rig, RINGING) as agent:
        async with rig.call() as (_, leg):
            ringing = bridge(leg, agent)
            await until(lambda: agent.got("INVITE"))
        with pytest.raises(HungUpError):
            await ringing
        await until(lambda: agent.got("CANCEL"))
        assert await rig.is_empty()


async def test_an_answer_that_crosses_our_cancel_is_hung_up():
    async with exchange() as rig, Agent(rig) as agent, rig.call() as (_, leg):
        ringing = bridge(leg, agent)
        await until(lambda: agent.got("INVITE"))
        ringing.cancel()
        await asyncio.sleep(0.2)
        agent.send(agent.got("INVITE")[0], OK)
        await agent.ended.wait()


async def test_every_caller_of_a_full_server_can_be_bridged():
    async with exchange() as rig, AsyncExitStack() as stack:
        calls = [await stack.enter_async_context(rig.call()) for _ in range(4)]
        agents = [await stack.enter_async_context(Agent(rig, OK)) for _ in calls]
        bridges = [bridge(leg, agent) for (_, leg), agent in zip(calls, agents, strict=True)]
        await until(lambda: all(agent.got("ACK") for agent in agents))
        pitches = [1000, 1500, 2000, 2500]
        await asyncio.gather(
            *(p.media.play(tone(hz)) for (p, _), hz in zip(calls, pitches, strict=True))
        )
        for agent, own in zip(agents, pitches, strict=True):
            await until(lambda agent=agent, own=own: holds(agent.media.heard, own))
            assert [hz for hz in pitches if holds(agent.media.heard, hz)] == [own]
        await stack.aclose()
        assert await asyncio.gather(*bridges) == [None] * 4


async def test_a_bridge_through_a_trunk_logs_in():
    async with exchange() as probe, Agent(probe) as agent:
        trunk = {"host": str(agent.sip.address), "domain": "carrier.invalid", "register": False}
        login = {"username": "acme", "password": "hunter2"}
        async with exchange(trunks={"carrier": trunk | login}) as rig, rig.call() as (_, leg):
            agent.peer, agent.uri = rig.address, "sip:+14125550199@carrier.invalid"
            bridged = bridge(leg, agent, caller_id="+1 (412) 555-0100")
            await until(lambda: agent.got("INVITE"))
            challenge = "Proxy-Authenticate", 'Digest realm="r", nonce="n"'
            agent.send(agent.got("INVITE")[0], "407 Proxy Authentication Required", challenge)
            await until(lambda: agent.got("INVITE")[-1].get("proxy-authorization"))
            invite = agent.got("INVITE")[-1]
            assert 'username="acme"' in invite.get("proxy-authorization")
            assert uri_of(invite.get("from")) == "sip:acme@carrier.invalid"
            assert invite.get("p-asserted-identity") == "<sip:+14125550100@carrier.invalid>"
            agent.send(invite, "486 Busy Here")
            assert await bridged == Failure(("486", "busy"))


@pytest.mark.parametrize(
    ("caller_id", "sender"),
    [
        ("Harbor Bank <+1 412 555 0100>", '"Harbor Bank" <sip:+14125550100@pbx>'),
        ("sip:700@elsewhere", "<sip:700@pbx>"),
        ("", "<sip:anonymous@pbx>"),
        ("1@evil>\r\nRoute: x", "<sip:1%40evil%3E%0D%0ARoute%3A%20x@pbx>"),
        ('a"\r\nb <1>', '"ab" <sip:1@pbx>'),
    ],
)
def test_caller_ids(caller_id, sender):
    assert identity(caller_id, Trunk(host="pbx"), "here") == (sender, {})
