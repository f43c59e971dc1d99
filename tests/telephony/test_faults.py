import asyncio
import random
import time
from collections import Counter
from contextlib import AsyncExitStack

import pytest

from ivr.call.transfer import transfer
from ivr.caller.phone import SDP, Phone
from ivr.dialog.messages import Failure, Transfer
from ivr.errors import UserError
from ivr.telephony.leg import HungUpError
from ivr.telephony.liveness import Liveness, Verdict
from ivr.telephony.sip import Dialog
from tests.telephony.rig import Agent, Peer, exchange, hears, muted, tone, until
from tests.telephony.test_signalling import talks_both_ways


@pytest.mark.parametrize(("fault", "fate"), [("kill", "died"), ("suspend", "hung")])
async def test_a_lost_worker_costs_only_its_own_calls(fault, fate, caplog):
    async with exchange(max_calls=8) as rig, AsyncExitStack() as stack:
        calls = [await stack.enter_async_context(rig.call()) for _ in range(4)]
        victim = rig.workers[0]
        getattr(victim, fault)()
        await until(lambda: sum(phone.ended.is_set() for phone, _ in calls) == 2)
        await until(lambda: rig.status.worker_restarts == 1 and rig.status.workers == 2)
        for phone, leg in calls:
            if phone.ended.is_set():
                with pytest.raises(HungUpError, match="worker_lost"):
                    await hears(leg, 500)
            else:
                await talks_both_ways(phone, leg, 500)
        for _ in range(6):
            await stack.enter_async_context(rig.call())
        assert not victim.is_running()
    assert f"a line worker {fate}; starting another" in caplog.text


@pytest.mark.parametrize(("status", "goodbye"), [("180 Ringing", "CANCEL"), ("200 OK", "BYE")])
async def test_losing_the_worker_of_a_bridges_leg_gives_the_caller_back(status, goodbye):
    async with exchange() as rig, Agent(rig, status) as agent, rig.call() as (_, leg):
        (callers,) = rig.workers
        bridged = asyncio.create_task(transfer(leg, Transfer((), agent.uri, 30)))
        await until(lambda: agent.got("ACK" if goodbye == "BYE" else "INVITE"))
        next(worker for worker in rig.workers if worker != callers).kill()
        assert await bridged == Failure(("503",))
        await until(lambda: agent.got(goodbye))


async def test_stopping_hangs_up_and_leaves_no_worker():
    async with AsyncExitStack() as stack:
        async with exchange(max_calls=8) as rig:
            phone, _ = await stack.enter_async_context(rig.call())
            workers = rig.workers
        assert phone.ended.is_set()
    assert [worker.is_running() for worker in workers] == [False, False]


async def test_calls_leave_no_file_open_in_a_worker():
    async with exchange() as rig:
        (worker,) = rig.workers
        before = worker.num_fds()
        for _ in range(3):
            async with rig.call() as (phone, _):
                await phone.invite(SDP, body=phone.offer() + "a=sendonly\r\n")
        await until(lambda: worker.num_fds() == before)


async def test_a_full_server_says_so_or_redirects():
    async with exchange(max_calls=1) as rig, rig.call():
        with pytest.raises(UserError, match="486 Busy Here"):
            await Phone(rig.uri).__aenter__()
    async with exchange(max_calls=1, overflow="sip:queue@pbx.invalid") as rig, rig.call():
        with pytest.raises(UserError, match=r"302 Moved Temporarily to sip:queue@pbx\.invalid"):
            await Phone(rig.uri).__aenter__()
        assert rig.status.refusals == {"full": 1}


async def test_a_place_is_free_at_once_even_if_our_bye_is_never_answered():
    async with exchange() as rig, Peer() as peer, AsyncExitStack() as stack:
        for _ in range(3):
            await stack.enter_async_context(rig.call())
        for turn in range(1, 6):
            answer = await peer.ask(peer.request("INVITE", rig.uri), rig.address)
            assert answer.status == 200
            ack = Dialog.of_caller(answer).request("ACK", peer.address)
            peer.socket.send(bytes(ack), rig.address)
            (await until(lambda answer=answer: rig.legs.get(answer.get("call-id")))).hang_up()
            await until(lambda turn=turn: len(peer.requests("BYE")) == turn)
        await until(lambda: sum(message.method == "BYE" for message in peer.received) > 5)
        peer.answer = lambda request: request.response("200 OK", "")


async def test_a_stall_of_the_server_loses_no_call_and_leaves_no_bye_unanswered():
    async with exchange() as rig, rig.call() as (phone, leg), rig.call() as (ending, ended):
        ended.hang_up()
        time.sleep(0.7)  # noqa: ASYNC251
        await talks_both_ways(phone, leg, 500)
        await ending.ended.wait()
        await until(lambda: not rig.exchange._front._farewells)
        assert rig.status.worker_restarts == 0


async def test_200_invites_in_a_burst_are_all_answered_while_a_call_carries_on():
    async with exchange(max_calls=20) as rig, Peer() as peer, rig.call() as (phone, leg):
        invites = [peer.request("INVITE", rig.uri) for _ in range(200)]
        for invite in invites:  # once each, and with no pause in which the front could read
            peer.socket.send(bytes(invite), rig.address)
        await talks_both_ways(phone, leg, 500)
        await until(lambda: all(map(peer.final, invites)))
        answers = [peer.final(invite) for invite in invites]
        assert Counter(answer.status for answer in answers) == {200: 19, 486: 181}
        await asyncio.gather(*(peer.hang_up(a, rig.address) for a in answers if a.status == 200))
        assert (rig.status.calls, rig.status.worker_restarts) == (1, 0)


async def test_calls_and_reinvites_as_fast_as_they_can_come_do_not_abort_a_worker():
    async with exchange() as rig, Peer() as peer, rig.call() as (phone, _):
        for _ in range(60):
            answer = await peer.ask(peer.request("INVITE", rig.uri, codecs="18"), rig.address)
            assert answer.status in (488, 503)
        port = f"audio {phone.media.socket.address.port}"
        for _ in range(20):
            await phone.invite(SDP, body=phone.offer().replace(port, "audio 0"))
            await phone.invite(SDP, body=phone.offer())
        assert (rig.status.worker_restarts, phone.ended.is_set()) == (0, False)


async def test_offers_of_many_streams_do_not_abort_a_worker():
    async with exchange() as rig, Peer() as peer, rig.call() as (phone, _):
        stream = f"m=audio {peer.address.port} RTP/AVP 0\r\n"
        assert (await phone.invite(SDP, body=phone.offer() + stream * 15)).status == 488
        for _ in range(40):
            answer = await peer.ask(peer.request("INVITE", rig.uri, media=stream), rig.address)
            if answer.status == 200:
                await peer.hang_up(answer, rig.address)
        assert (rig.status.worker_restarts, phone.ended.is_set()) == (0, False)


@pytest.mark.parametrize(
    ("name", "value", "status"),
    [
        ("Subject", "x" * 30_000, 513),
        ("Content-Length", "9999", 400),
        ("Content-Length", "-1", 400),
        ("CSeq", "1 BYE", 400),
        ("Contact", "<sip:[", 400),  # only the library finds fault with this one
        ("Require", "teleportation", 420),
        ("Content-Type", "text/plain", 415),
    ],
    ids=lambda value: str(value)[:14],
)
async def test_a_bad_invite_is_answered_and_keeps_no_place(name, value, status):
    async with exchange() as rig, Peer() as peer:
        invite = peer.request("INVITE", rig.uri)
        invite.put(name, value)
        peer.socket.send(bytes(invite), rig.address)
        await until(lambda: [m for m in peer.received if m.status == status])
        assert await rig.is_empty()


def damaged(message, chance):
    """Changes anything but the SDP's addresses, so that RTP still goes only to our own socket."""
    head, separator, body = bytes(message).partition(b"\r\n\r\n")
    lines = head.split(b"\r\n")
    for _ in range(chance.randint(1, 3)):
        line = lines[index := chance.randrange(len(lines))]
        at = chance.randint(0, len(line))
        junk = chance.choice([*b'\0\xff\n\r\t ;,:<>"%@=\\', chance.randrange(256)]).to_bytes()
        lines[index : index + 1] = chance.choice(
            [
                [line[:at] + junk * chance.choice([1, 1, 50, 9000]) + line[at + 1 :]],
                [line[:at] + b"9" * 25 + line[at:]],
                [line[:at]],
                [line] * chance.choice([2, 300]),
                [b""] * (len(lines) == 1),
            ]
        )
    return b"\r\n".join(lines) + separator + body


async def test_fuzzed_sip_takes_down_neither_the_front_nor_a_call(seed=1, messages=3000):
    chance = random.Random(seed)
    async with exchange(max_calls=8) as rig, Peer() as peer, rig.call() as (phone, leg):
        dialog, info = None, ("Content-Type", "application/dtmf")
        for count in range(messages):
            if count % 100 == 0:
                answer = await peer.ask(peer.request("OPTIONS", rig.uri), rig.address)
                assert answer.status == 200
            answers = [m for m in peer.received if (m.status, m.method) == (200, "INVITE")]
            peer.received.clear()
            for answer in answers:  # keeps one call to send damaged requests in, and room for more
                if dialog:
                    peer.socket.send(bytes(dialog.request("BYE", peer.address)), rig.address)
                dialog = Dialog.of_caller(answer)
                peer.socket.send(bytes(dialog.request("ACK", peer.address)), rig.address)
            method = chance.choice(["INVITE", "INVITE", "OPTIONS", "CANCEL", "INFO", "NOTIFY"])
            message = peer.request(method, rig.uri)
            if dialog and chance.random() < 0.5:
                message = dialog.request(method, peer.address, info, body=b"5")
            if chance.random() < 0.1:
                message = message.response("200 OK", "tag")
            # With a damaged Via, an answer might go to some other port.
            message.put("Via", message.get("via").replace("127.0.0.1", "fuzzer.invalid"))
            peer.socket.send(damaged(message, chance), rig.address)
            await asyncio.sleep(0.001 * (count % 2))
        await asyncio.gather(phone.media.play(tone(900)), hears(leg, 900))
        assert rig.status.worker_restarts == 0


async def test_dead_rtp_ends_a_call_but_silence_suppression_does_not():
    async with (
        exchange(rtp_timeout="3s") as rig,
        rig.call() as (dead, dead_leg),
        rig.call() as (quiet, quiet_leg),
    ):
        with muted(dead):
            with muted(quiet):
                await asyncio.sleep(2)
            await quiet.media.play(tone(900, 0.2))
            with muted(quiet):
                await dead.ended.wait()
                await asyncio.sleep(2.8)
        with pytest.raises(HungUpError, match="dead_rtp"):
            await hears(dead_leg, 900)
        await talks_both_ways(quiet, quiet_leg, 500)


async def test_a_held_call_that_the_other_side_has_forgotten_is_ended():
    async with exchange(rtp_timeout="1s") as rig, rig.call() as (phone, leg):
        await phone.invite(SDP, body=phone.offer() + "a=inactive\r\n")
        phone.respond = lambda request: request.response("481 No Such Call", "")
        with muted(phone), pytest.raises(HungUpError):
            await hears(leg, 900)
        assert await rig.is_empty()


@pytest.mark.parametrize(
    ("packets", "reports", "held", "verdict"),
    [
        (lambda s: s, lambda s: 0, False, None),
        (lambda s: min(s, 5), lambda s: 0, False, (65, Verdict.DEAD)),
        (lambda s: 0, lambda s: 0, False, (60, Verdict.DEAD)),
        (lambda s: 0, lambda s: s // 5, False, None),
        (lambda s: 0, lambda s: 0, True, (60, Verdict.ASK)),
        (lambda s: s >= 9, lambda s: 0, False, (69, Verdict.ASK)),
    ],
    ids=["flowing", "stopped", "never began", "only RTCP", "held", "talkspurts"],
)
def test_liveness(packets, reports, held, verdict):
    line = Liveness(60, 0)
    verdicts = ((s, line.check(packets(s), reports(s), held, s)) for s in range(1, 200))
    assert next((found for found in verdicts if found[1] is not Verdict.ALIVE), None) == verdict
