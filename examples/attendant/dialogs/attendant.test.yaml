tests:
  - name: by name
    steps:
      - says: I'd like to speak to Maria Garcia
      - expect: {prompt: Calling Maria Garcia, transferred: "sip:1187@127.0.0.1:5070"}

  - name: by extension, keyed
    steps:
      - press: 1187
      - expect: {transferred: "sip:1187@127.0.0.1:5070"}

  - name: by extension, spoken
    steps:
      - says: extension two zero four one
      - expect: {transferred: "sip:2041@127.0.0.1:5070"}

  - name: two people whose names sound alike
    steps:
      - says: John Reed
      - expect: {prompt: [John Reed in Sales, Jon Reid in Engineering]}
      - says: engineering
      - expect: {transferred: "sip:3310@127.0.0.1:5070"}

  - name: an extension that nobody has
    steps:
      - press: 9
      - expect: {state: who, prompt: didn't get that}

  - name: no answer
    transfers: {staff: no_answer}
    steps:
      - says: Maria Garcia
      - expect: {state: away}
      - says: no thanks
      - expect: {transferred: reception}
