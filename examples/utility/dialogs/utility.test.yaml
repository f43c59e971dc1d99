call: {from: "+14125550100"}
http:
  GET /customers?phone=+14125550100: &customer
    json: {account: "20481632", street: Elm Street, balance: "84.20"}
  GET /customers?account=20481632: *customer
  GET /customers: 404
  POST /payments: {json: {code: K7Q2}}
  POST /outages: {json: {until: "18:30"}}

tests:
  - name: known by caller ID, pays by card
    steps:
      - says: pay my bill
      - expect: {prompt: Elm Street}
      - says: yes
      - expect: {prompt: eighty four dollars and twenty cents}
      - says: sixty five dollars
      - press: 4111111111111111
      - press: 1229
      - press: "737#"
      - expect: {prompt: sixty five dollars to the card ending in one one one one}
      - says: yes
      - expect:
          request: {url: POST /payments, json: {amount: "65.00", card: "4111111111111111"}}
          prompt: "K, seven, Q, two"
          ended: true

  - name: a declined card is asked for again, but a timeout is not retried
    http: {POST /payments: [402, timeout]}
    steps:
      - press: 1
      - press: 1
      - press: "20#"
      - press: 4111111111111111
      - press: 1229
      - press: "737#"
      - press: 1
      - expect: {prompt: declined, state: card}
      - press: 5555555555554444
      - press: 1229
      - press: "737#"
      - press: 1
      - expect: {prompt: couldn't confirm, transferred: agent}

  - name: an unknown number, and an account that cannot be found
    call: {from: anonymous}
    steps:
      - press: 1
      - says: one two three four five six seven eight
      - expect: {prompt: can't find that account}
      - press: 87654321
      - expect: {transferred: agent}

  - name: an outage, from a neighbour's phone
    steps:
      - says: my power is out
      - says: no
      - press: 20481632
      - expect: {prompt: back by six thirty PM, ended: true}

  - name: an outage that nobody can place
    call: {from: anonymous}
    steps:
      - press: 2
      - press: 11111111
      - press: 22222222
      - expect: {state: outage/agent}

  - name: Spanish, with mistakes
    steps:
      - press: 9
      - press: "12#"
      - expect: {prompt: no_valido.wav, not_prompt: sorry}
      - press: 11111111
      - press: 1
      - expect: {prompt: no_encontrada.wav}
      - press: 20481632
      - press: 1
      - expect: {prompt: "[su_saldo.wav] [8.wav] [4.wav] [point.wav] [2.wav] [0.wav]"}
      - press: 2
      - expect: {state: adios}

  - name: Spanish, with no agent free
    transfers: {agente: busy}
    steps:
      - press: 9
      - press: 0
      - expect: {prompt: lo_sentimos.wav, not_prompt: agent, ended: true}
