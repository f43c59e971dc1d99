import asyncio
from argparse import Namespace
from pathlib import Path

import numpy as np

from ivr.audio import RATE_HZ, Samples, from_pcm, silence
from ivr.audio.detector import trim
from ivr.audio.files import read_audio, write_audio
from ivr.call.interpreter import Interpreter
from ivr.caller.media import KEYS
from ivr.caller.phone import Phone
from ivr.caller.script import Reply, converse
from ivr.errors import UserError
from ivr.voice.voice import Voice


def _reply(kind: str, value: str, voice: Voice) -> Reply:
    if kind == "say":
        return Reply(value, from_pcm(voice.synthesize(value)))
    if kind == "play":
        return Reply(f"[{value}]", read_audio(Path(value)))
    if set(value) - set(KEYS):
        raise UserError(f"cannot press {value!r}: the keys are {KEYS}")
    return Reply(f"[keys {value}]" if value else "[silence]", keys=value)


def run(options: Namespace) -> None:
    phone, voice, interpreter = Phone(options.uri), Voice(), Interpreter()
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
