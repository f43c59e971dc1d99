"""Plays a caller's part: waits for each prompt to end, then answers it."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from ivr.audio import Samples
from ivr.caller.phone import Phone

_PROMPT_END_S = 0.9  # longer than any pause inside a prompt
_PATIENCE_S = 12.0
_LONGEST_PROMPT_S = 120.0
_LINGER_S = 1.5  # after the last prompt, for a transfer or a hang-up
_POLL_S = 0.02


@dataclass(frozen=True)
class Reply:
    """Speech, keys, or if neither, silence until the next prompt."""

    description: str
    samples: Samples | None = None
    keys: str = ""


async def next_prompt(phone: Phone) -> Samples | None:
    """Waits for the other side to speak and then stop. None if it says nothing."""
    media, began_s = phone.media, time.monotonic()
    first, loud_before = len(media.heard), len(media.loud_at_s)
    while not phone.ended.is_set() and (now_s := time.monotonic()) < began_s + _LONGEST_PROMPT_S:
        spoke = len(media.loud_at_s) > loud_before
        if now_s > (media.loud_at_s[-1] + _PROMPT_END_S if spoke else began_s + _PATIENCE_S):
            break
        await asyncio.sleep(_POLL_S)
    return np.concatenate(media.heard[first:]) if len(media.loud_at_s) > loud_before else None


async def converse(
    phone: Phone,
    replies: Sequence[Reply],
    on_prompt: Callable[[Samples], Awaitable[None]] | None = None,
    on_reply: Callable[[Reply], None] = lambda _: None,
) -> None:
    """Returns when the call ends, or after the prompt that follows the last reply."""
    for reply in [*replies, None]:
        if (prompt := await next_prompt(phone)) is not None and on_prompt:
            await on_prompt(prompt)
        if reply is None or phone.ended.is_set():
            break
        on_reply(reply)
        if reply.samples is not None:
            await phone.media.play(reply.samples)
        await phone.media.press(reply.keys)
    with suppress(TimeoutError):
        await asyncio.wait_for(phone.ended.wait(), _LINGER_S)
