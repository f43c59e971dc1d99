call: {at: 2027-03-05 10:00}  # a Friday

tests:
  - name: a ticket, with its day
    steps:
      - says: please book a trip
      - says: to Philly next Tuesday
      - says: there and back
      - expect: {prompt: "round trip ticket to Philadelphia, on Tuesday, March ninth", state: desk}

  - name: directions
    steps:
      - says: could you tell me where the lost luggage is
      - expect: {prompt: platform one}
      - says: yeah
      - says: where can I get a cab
      - expect: {prompt: main doors}
      - says: no thanks
      - expect: {ended: true}
