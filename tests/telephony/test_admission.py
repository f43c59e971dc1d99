from hypothesis import given
from hypothesis import strategies as st

from ivr.telephony.address import Address
from ivr.telephony.admission import Admission, Line

PEER = Address("127.0.0.1", 9)


def admission(workers, max_calls):
    result = Admission(max_calls)
    for port in range(workers):
        result.lines[Address("127.0.0.1", port)] = Line(Address("127.0.0.1", port), 4)
    return result


def test_calls_are_spread_up_to_the_limit():
    front = admission(workers=2, max_calls=5)
    bookings = [front.book(str(call), PEER, True, 0) for call in range(6)]
    assert [booking and booking.line.address.port for booking in bookings] == [0, 1, 0, 1, 0, None]


def test_a_bridges_leg_does_not_count_against_the_limit():
    front = admission(workers=1, max_calls=1)
    assert front.book("caller", PEER, True, 0)
    assert front.book("agent", PEER, False, 0)
    assert (front.calls, front.places_needed) == (1, 2)


def test_a_burst_never_reaches_a_worker_faster_than_it_can_bear():
    front, admitted = admission(workers=1, max_calls=4), []
    for call in range(1000):
        if booking := front.book(str(call), PEER, True, call / 1000):
            admitted.append(call / 1000)
            front.release(booking, call / 1000)
    assert len(admitted) == 40
    assert all(
        later - earlier > 0.5 for earlier, later in zip(admitted, admitted[20:], strict=False)
    )


def test_an_ended_call_is_remembered_only_while_it_may_be_retransmitted():
    front = admission(workers=1, max_calls=2)
    front.release(front.book("old", PEER, True, 0), 0)
    front.book("soon", PEER, True, 31)
    assert front.find("old")
    front.book("late", PEER, True, 33)
    assert front.find("old") is None


@given(st.lists(st.tuples(st.sampled_from(["in", "out", "end", "die"]), st.integers(0, 9))))
def test_no_order_of_events_overbooks_or_loses_a_place(events):
    front, bookings = admission(workers=3, max_calls=7), []
    for now_s, (event, pick) in enumerate(events):
        known = front.find(str(pick))
        if event in ("in", "out") and not (known and known.is_held):
            bookings += filter(None, [front.book(str(pick), PEER, event == "in", now_s)])
        elif event == "end" and bookings:
            front.release(bookings[pick % len(bookings)], now_s)  # perhaps for a second time
        elif event == "die" and (line := front.lines.get(Address("127.0.0.1", pick))):
            front.remove(line, now_s)
        assert front.calls == sum(b.is_held and b.inbound for b in bookings) <= 7
        assert all(line.room >= 0 for line in front.lines.values())
    for booking in bookings:
        front.release(booking, len(events))
    assert (front.calls, front.places_needed) == (0, 7)
