"""What a carrier or a PBX does to a call."""

import asyncio
import base64
import re

import pytest

from ivr.audio import to_pcm
from ivr.caller.phone import SDP, Phone
from ivr.telephony.leg import HungUpError
from ivr.telephony.sip import Dialog, parameter
from ivr.telephony.wire import Kind
from tests.telephony.rig import Peer, exchange, hears, holds, muted, tone, until


async def talks_both_ways(phone, leg, hz):
    leg.play(to_pcm(tone(hz)))
    await asyncio.gather(phone.media.play(tone(hz + 500)), hears(leg, hz + 500))
    await until(lambda: holds(phone.media.heard, hz))


async def test_each_frame_heard_says_what_was_played_in_its_tick():
    async with exchange() as rig, rig.call() as (_, leg):
        leg.play(pcm := to_pcm(tone(700, 0.2)))
        leg.mark()
        played = b""
        while (event := await leg.next_event()).kind is not Kind.MARK:
            played += event.played
        assert played == pcm


@pytest.mark.parametrize(
    ("offered", "chosen"),
    [("3 9 8 0", "8"), ("0 8", "0"), ("8 0", "8"), ("3 9", "9"), ("18 3", "3"), ("9 0", "0")],
)
async def test_g711_comes_first_then_g722_and_gsm(offered, chosen):
    async with exchange() as rig, Peer() as peer:
        answer = await peer.ask(peer.request("INVITE", rig.uri, codecs=offered), rig.address)
        assert re.search(rb"RTP/AVP (\d+)", answer.body)[1].decode() == chosen
        await peer.hang_up(answer, rig.address)


async def test_an_offer_with_no_codec_of_ours_is_refused_and_explained(caplog):
    async with exchange() as rig, Peer() as peer:
        answer = await peer.ask(peer.request("INVITE", rig.uri, codecs="18"), rig.address)
        assert answer.status == 488
        assert await rig.is_empty()
        assert rig.status.refusals == {"media": 1}
    assert "offers no audio that we accept" in caplog.text


@pytest.mark.parametrize(
    ("srtp", "profile", "status"),
    [("optional", "SAVP", 200), ("required", "SAVP", 200), ("required", "AVP", 488)],
)
async def test_srtp(srtp, profile, status):
    crypto = f"a=crypto:1 AES_CM_128_HMAC_SHA1_80 inline:{base64.b64encode(bytes(30)).decode()}\r\n"
    async with exchange(srtp=srtp) as rig, Peer() as peer:
        invite = peer.request("INVITE", rig.uri, media=crypto if profile == "SAVP" else "")
        invite.put_body(invite.body.replace(b"AVP", profile.encode()))
        answer = await peer.ask(invite, rig.address)
        assert (answer.status, b"a=crypto:1" in answer.body) == (status, status == 200)
        if status == 200:
            await peer.hang_up(answer, rig.address)
        assert await rig.is_empty()


async def test_a_late_offer():
    class Late(Phone):
        async def dial(self):
            self.offered = await self.invite(ack=self.offer())
            self.start_media(self.offered)

    async with exchange() as rig, rig.call(Late(rig.uri)) as (phone, leg):
        assert b"RTP/AVP 0 8 9 3 " in phone.offered.body
        await talks_both_ways(phone, leg, 500)


@pytest.mark.parametrize(
    ("old", "new"),
    [("a=fmtp", "a=sendonly\r\na=fmtp"), ("a=fmtp", "a=inactive\r\na=fmtp"),
     ("c=IN IP4 127.0.0.1", "c=IN IP4 0.0.0.0")],
)  # fmt: skip
async def test_a_held_call_is_not_a_dead_one_and_comes_back(old, new):
    async with exchange(rtp_timeout="1s") as rig, rig.call() as (phone, leg):
        assert (await phone.invite(SDP, body=phone.offer().replace(old, new))).status == 200
        await until(lambda: leg.held)
        with muted(phone):
            await asyncio.sleep(2.2)
        assert (await phone.invite(SDP, body=phone.offer())).status == 200
        await until(lambda: not leg.held)
        await talks_both_ways(phone, leg, 500)


async def test_a_reinvite_moves_the_audio_and_a_failed_one_changes_nothing():
    async with exchange() as rig, rig.call() as (phone, leg):
        refused = await phone.invite(SDP, body=phone.offer().replace("AVP 0 101", "AVP 18"))
        assert (refused.status, rig.status.calls) == (488, 1)
        await talks_both_ways(phone, leg, 500)
        other = Phone(rig.uri, codec="PCMA")
        phone.media.socket.close()
        phone.media = other.media
        other.sip.close()
        phone.start_media(await phone.invite(SDP, body=phone.offer()))
        await talks_both_ways(phone, leg, 1500)


async def test_cancel():
    async with exchange() as rig, Peer() as peer:
        invite = peer.request("INVITE", rig.uri)
        assert (await peer.ask(invite.sibling("CANCEL"), rig.address)).status == 481
        peer.received.clear()
        peer.socket.send(bytes(invite), rig.address)
        assert (await peer.ask(invite.sibling("CANCEL"), rig.address)).status in (200, 481)
        # We answer at once, so the two cross, and the caller then has to send BYE (RFC 3261 §15).
        await peer.hang_up(await until(lambda: peer.final(invite)), rig.address)
        assert await rig.is_empty()


async def test_session_timers():
    timer = "Supported", "timer"
    async with exchange(max_calls=8) as rig, Peer() as peer:
        invite = peer.request("INVITE", rig.uri, timer, ("Session-Expires", "30"))
        answer = await peer.ask(invite, rig.address)
        assert (answer.status, answer.get("min-se")) == (422, "90")
        invite.put("Session-Expires", "120;refresher=uac")
        invite.put("CSeq", "2 INVITE")
        invite.put("Via", invite.get("via").replace("z9hG4bK", "z9hG4bK2"))
        answer = await peer.ask(invite, rig.address)
        assert answer.get("session-expires") == "120;refresher=uac"
        dialog = Dialog.of_caller(answer)
        peer.socket.send(bytes(dialog.request("ACK", peer.address)), rig.address)
        refresh = dialog.request("UPDATE", peer.address, timer, ("Session-Expires", "120"))
        assert (await peer.ask(refresh, rig.address)).get("session-expires").startswith("120")
        assert rig.status.calls == 1


async def test_options_and_new_calls_get_503_while_there_is_an_objection():
    async with exchange() as rig, Peer() as peer, rig.call() as (phone, leg):
        assert (await peer.ask(peer.request("OPTIONS", rig.uri), rig.address)).status == 200
        rig.objection = "draining"
        for method in ("OPTIONS", "INVITE"):
            assert (await peer.ask(peer.request(method, rig.uri), rig.address)).status == 503
        assert rig.status.refusals == {"draining": 1}
        for probe in ("OPTIONS", "INFO"):
            assert (await phone.request(probe)).status == 200
        await talks_both_ways(phone, leg, 500)


async def test_a_retransmitted_invite_is_one_call_and_a_looped_one_is_refused():
    async with exchange(max_calls=8) as rig, Peer() as peer:
        invite = peer.request("INVITE", rig.uri)
        peer.socket.send(bytes(invite), rig.address)
        assert (await peer.ask(invite, rig.address)).status == 200
        invite.put("Via", invite.get("via").replace("z9hG4bK", "z9hG4bK2"))
        assert (await peer.ask(invite, rig.address)).status == 482
        assert rig.status.calls == 1


async def test_without_rport_answers_go_to_the_port_in_the_via():
    async with exchange() as rig, Peer() as sender, Peer() as listener:
        invite = listener.request("INVITE", rig.uri)
        invite.put("Via", invite.get("via").replace(";rport", ""))
        sender.socket.send(bytes(invite), rig.address)
        assert (await until(lambda: listener.final(invite))).status == 200


async def test_a_caller_behind_nat_is_answered_where_it_sent_from():
    async with exchange() as rig, Peer() as peer:
        invite = peer.request("INVITE", rig.uri)
        invite.put("Via", f"SIP/2.0/UDP 127.0.0.9:9;branch={invite.branch}")
        via = (await peer.ask(invite, rig.address)).get("via")
        assert (parameter(via, "received"), int(parameter(via, "rport"))) == peer.address


async def test_our_requests_follow_the_callers_route_and_show_no_inner_address():
    routes = ["<sip:near.invalid;lr>", "<sip:far.invalid;lr>"]
    async with exchange() as rig, Peer() as peer:
        invite = peer.request("INVITE", rig.uri, ("Record-Route", ", ".join(routes)))
        answer = await peer.ask(invite, rig.address)
        peer.socket.send(bytes(Dialog.of_caller(answer).request("ACK", peer.address)), rig.address)
        (await until(lambda: rig.legs.get(invite.get("call-id")))).hang_up()
        (bye,) = await until(lambda: peer.requests("BYE"))
        assert answer.all("record-route") == bye.all("route") == routes
        ports = re.findall(rb"127\.0\.0\.1:(\d+)", bytes(answer) + bytes(bye))
        assert set(map(int, ports)) == {rig.address.port, peer.address.port}


async def test_a_caller_cannot_make_us_dial_or_take_over_another_call():
    async with exchange() as rig, Peer() as third, rig.call() as (phone, leg):
        refer = await phone.request("REFER", ("Refer-To", f"<sip:third@{third.address}>"))
        assert refer.status == 403
        tags = [parameter(end, "tag") for end in (phone.dialog.remote, phone.dialog.local)]
        replaces = "Replaces", "{};to-tag={};from-tag={}".format(phone.dialog.call_id, *tags)
        answer = await third.ask(third.request("INVITE", rig.uri, replaces), rig.address)
        assert answer.status == 403
        await talks_both_ways(phone, leg, 500)
        assert all(message.status for message in third.received)


async def test_a_hang_up_reaches_the_leg():
    async with exchange() as rig:
        async with rig.call() as (_, leg):
            pass
        with pytest.raises(HungUpError, match="hangup"):
            await hears(leg, 500)
