# Valley Power: tells customers their balance, and takes payment by card.
start: menu

defaults:
  failed: agent

always:
  - {phrases: [agent, operator, representative], key: 0, goto: agent}

states:
  menu:
    say: Thanks for calling Valley Power.
    ask:
      - - {audio: es/para_espanol.wav}
        - Would you like to pay your bill, or report an outage?
    choices:
      - {phrases: ["pay [my | the | a] bill", make a payment], value: pay, key: 1, goto: identify}
      - {phrases: ["[report] [an] outage", my power is out], value: outage, key: 2, goto: outage}
      - {key: 9, goto: spanish}

  identify:
    dialog: identify.yaml
    goto: {known: balance, unknown: agent}

  balance:
    say: Your balance is {{ customer.balance | money }}.
    goto:
      - {if: customer.balance | float > 0, goto: amount}
      - {goto: goodbye}

  amount:
    ask: How much would you like to pay?
    grammar: currency?min=1;max=2000
    save: amount
    goto: card

  card:
    ask: Say or enter your card number.
    grammar: creditcard  # secret without being told
    save: card
    max_visits: 2
    goto: expiry

  expiry:
    ask: Now its expiry date, as four digits.
    grammar: digits?length=4
    save: expiry
    secret: true
    goto: code

  code:
    ask: And its security code.
    grammar: digits?minlength=3;maxlength=4
    save: code
    secret: true
    goto: agree

  agree:
    ask: Shall I charge {{ amount | money }} to the card ending in {{ card[-4:] | digits }}?
    grammar: boolean
    goto: {yes: charge, no: goodbye}

  charge:
    http:
      url: "{{ settings.api }}/payments"
      headers:
        Authorization: Bearer {{ secrets.token }}
      json:
        account: "{{ customer.account }}"
        amount: "{{ amount }}"
        card: "{{ card }}"
        expiry: "{{ expiry }}"
        code: "{{ code }}"
      timeout: 20s
    waiting: I'm still waiting for your bank.
    save: receipt
    goto: paid
    failed: {402: declined, else: unsure}

  paid:
    forget: [card, expiry, code]
    say: Thank you. Your confirmation code is {{ receipt.code | spell }}.
    goto: goodbye

  declined:
    say: That card was declined.
    goto: card

  unsure:  # the payment may have gone through, so it is not tried again
    say: I couldn't confirm that payment.
    goto: agent

  outage:
    dialog: outage.yaml

  spanish:
    dialog: spanish.yaml

  agent:
    say: Let me get an agent.
    transfer: agent

  goodbye:
    say: Goodbye.
    hangup: true
