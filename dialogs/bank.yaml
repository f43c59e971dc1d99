# Harbor Bank: finds out why the caller rang, and puts them through.
start: welcome

destinations:
  fraud: sip:fraud@127.0.0.1:5070
  cards: sip:cards@127.0.0.1:5070
  payments: sip:payments@127.0.0.1:5070
  accounts: sip:accounts@127.0.0.1:5070
  operator: sip:0@127.0.0.1:5070

defaults:
  tries: 3
  no_input_timeout: 5s
  failed: operator

always:
  - phrases: ["[(speak | talk) to] [a | an | the] (operator | agent | representative | real person)"]
    value: operator
    key: 0
    goto: operator

states:
  welcome:
    say: Thanks for calling Harbor Bank.
    goto: reason

  reason:
    ask:
      - In a few words, what are you calling about?
      - You can say things like, I lost my card, or, what's my balance?
      - For your balance, press 1. For fraud, 2. For cards, 3. For payments, 4.
    grammar: reasons.yaml
    choices:
      - {key: 1, value: balance}
      - {key: 2, value: fraud}
      - {key: 3, value: cards}
      - {key: 4, value: payments}
    goto: {balance: account, fraud: fraud, cards: cards, payments: payments, hours: hours}

  account:
    ask:
      - Say or enter your eight digit account number.
      - Please enter the eight digits on your keypad.
    grammar: digits?length=8
    save: account
    secret: true
    goto: accounts

  accounts:
    say: Connecting you to the team for the account ending in {{ account[-4:] }}.
    transfer: accounts

  hours:
    say: Our branches are open from nine to five, Monday to Friday.
    ask: Is there anything else?
    grammar: boolean
    goto: {yes: reason, no: goodbye}

  fraud:
    say: Connecting you to the fraud team.
    transfer: fraud

  cards:
    say: Connecting you to card services.
    transfer: cards

  payments:
    say: Connecting you to the payments team.
    transfer: payments

  operator:
    say: Let me get someone to help.
    transfer: operator
    failed: closed

  closed:
    say: Sorry, nobody is free just now. Please try again later.
    goto: goodbye

  goodbye:
    say: {audio: goodbye.wav}
    hangup: true
