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
    bookings = [front.book(str(call), PEER, "b", 0) for call in range(6)]
    assert [booking and booking.line.address.port for booking in bookings] == [0, 1, 0, 1, 0, None]


def test_a_burst_never_reaches_a_worker_faster_than_it_can_bear():
    front, admitted = admission(workers=1, max_calls=4), []
    for call in range(1000):
        if front.book(str(call), PEER, "b", call / 1000):
            admitted.append(call / 1000)
            front.ended(str(call), call / 1000)
    assert len(admitted) == 40
    assert all(
        later - earlier > 0.5 for earlier, later in zip(admitted, admitted[20:], strict=False)
    )


def test_a_booking_that_no_worker_took_lapses_but_a_call_does_not():
    front = admission(workers=1, max_calls=2)
    front.book("lost", PEER, "b", 0)
    front.book("call", PEER, "b", 0)
    front.taken("call")
    assert front.book("next", PEER, "b", 3600)
    assert (front.find("lost"), front.find("call").live) == (None, True)
