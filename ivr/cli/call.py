import asyncio
from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path

import numpy as np

from ivr.audio import RATE_HZ, Samples, from_pcm, silence
from ivr.audio.files import read_audio, write_audio
from ivr.audio.levels import trim
from ivr.call.interpreter import Interpreter
from ivr.caller.phone import Phone
from ivr.caller.script import Reply, converse
from ivr.errors import UserError
from ivr.telephony.keys import KEYS
from ivr.voice.voice import Voice


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("uri", help="such as sip:bank@127.0.0.1:5060")
    for kind, metavar, summary in [
        ("say", "TEXT", "reply in a synthesized voice"),
        ("play", "FILE", "reply with a recording"),
        ("press", "KEYS", "reply with keys"),
    ]:
        parser.add_argument(
            f"--{kind}",
            dest="replies",
            action="append",
            type=partial(lambda kind, value: (kind, value), kind),
            metavar=metavar,
            help=summary,
        )
    parser.add_argument(
        "--silence", dest="replies", action="append_const", const=("silence", ""), help="no reply"
    )
    parser.add_argument("--from", dest="number", default="caller", help="the caller's number")
    parser.add_argument("--transcribe", action="store_true", help="print the words of each prompt")
    parser.add_argument("--record", type=Path, metavar="FILE", help="save what was heard, as WAV")


def _reply(kind: str, value: str, voice: Voice) -> Reply:
    if kind == "say":
        return Reply(value, from_pcm(voice.synthesize(value)))
    if kind == "play":
        return Reply(f"[{value}]", read_audio(Path(value)))
    if set(value) - set(KEYS):
        raise UserError(f"cannot press {value!r}: the keys are {KEYS}")
    return Reply(f"[keys {value}]" if value else "[silence]", keys=value)


def run(options: Namespace) -> None:
    phone, voice, interpreter = Phone(options.uri, options.number), Voice(), Interpreter()
    replies = [_reply(kind, value, voice) for kind, value in options.replies or []]
    if options.transcribe:
        interpreter.prepare([])

    async def show_prompt(samples: Samples) -> None:
        words = f"[{len(trim(samples)) / RATE_HZ:.1f} s of speech]"
        if options.transcribe:
            words = (await asyncio.to_thread(interpreter.hear, samples, [])).text
        print(f"  ivr:    {words}", flush=True)

    def show_reply(reply: Reply) -> None:
        print(f"  caller: {reply.description}", flush=True)

    async def call() -> None:
        async with phone:
            print(f"Connected to {options.uri}", flush=True)
            await converse(phone, replies, show_prompt, show_reply)
            for target in phone.transfers:
                print(f"Transferred to {target}")
            print("The other side hung up" if phone.ended.is_set() else "Hanging up")

    asyncio.run(call())
    if options.record:
        write_audio(options.record, np.concatenate([silence(0), *phone.media.heard]))
