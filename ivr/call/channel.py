"""All that a call needs of its caller's connection, be that a SIP leg or something else."""

from typing import Protocol

from ivr.telephony.wire import Packet


class Channel(Protocol):
    """Audio is 16-bit PCM at 8 kHz. Events are timed by the event loop's clock."""

    caller: str
    callee: str
    call_id: str
    held: bool  # by the other end, so the caller hears nothing of us

    async def next_event(self) -> Packet:
        """20 ms of AUDIO, a KEY or a MARK; or a TICK after 100 ms without. Raises HungUpError."""

    def wake(self) -> None:
        """Makes a TICK."""

    def play(self, pcm: bytes) -> None:
        """Queues audio."""

    def mark(self) -> bytes:
        """The payload of a MARK that comes when all the audio queued so far has been played."""

    def stop(self) -> None:
        """Drops the queued audio, and its marks."""

    def hang_up(self) -> None: ...
