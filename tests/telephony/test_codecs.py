import asyncio

from ivr.audio import to_pcm
from tests.telephony.programs import baresip, needs
from tests.telephony.rig import exchange, hears, tone, until


@needs("baresip", "baresip-core")
async def test_audio_goes_to_baresip_and_back_in_every_codec_and_over_srtp(tmp_path):
    async def call(name, codec, account="", **settings):
        async with exchange(**settings) as rig:
            with baresip(tmp_path / name, rig.uri, codec, account):
                (leg,) = await until(lambda: list(rig.legs.values()))
                leg.play(to_pcm(tone(700, 30)))
                await hears(leg, 700)

    await asyncio.gather(
        call("alaw", "PCMA"),
        call("g722", "G722/16000/1"),
        call("gsm", "GSM"),
        call("srtp", "PCMU", ";mediaenc=srtp-mand"),
        call("required", "PCMU", ";mediaenc=srtp-mand", srtp="required"),
    )
