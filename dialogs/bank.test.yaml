tests:
  - name: a charge that the caller did not make
    steps:
      - expect: {prompt: what are you calling about}
      - says: I see a charge that I never made
      - expect: {state: fraud, transferred: fraud}

  - name: fraud team is away
    call: {from: "+14125550100", at: 2027-03-02 10:00}
    transfers: {fraud: no_answer}
    steps:
      - says: someone has been using my card
      - expect: {state: operator}

  - name: the balance needs an account number
    steps:
      - says: how much is in my account
      - press: "01234567"
      - expect: {prompt: ending in 4567, transferred: accounts}

  - name: opening hours
    steps:
      - says: what time do you open
      - expect: {prompt: nine to five}
      - says: no thanks
      - expect: {state: goodbye, ended: true}

  - name: a silent caller is offered keys
    steps:
      - silence
      - silence
      - expect: {prompt: "For cards, 3"}
      - press: 3
      - expect: {transferred: cards}

  - name: nobody is free
    transfers: {payments: busy, operator: busy}
    steps:
      - press: 4
      - expect: {prompt: nobody is free, ended: true}
