# The dialog of live_calls.py. The dialled name picks one question, which is asked again and again.
defaults: {confirm: never, no_input_timeout: 60s, tries: 20}
states:
  pick:
    goto:
      - {if: call.to == "number", goto: number}
      - {if: call.to == "menu", goto: menu}
      - {if: call.to == "request", goto: request}
      - {goto: boolean}
  boolean:
    ask: Is that right?
    grammar: boolean
    goto: boolean
  number:
    ask: Your number?
    grammar: digits?length=7
    save: number
    goto: read_back
  read_back:
    say: "{{ number | digits }}"
    goto: number
  menu:
    ask: Which way?
    choices:
      - {phrases: left, key: 1, goto: menu}
      - {phrases: right, key: 2, goto: menu}
      - {phrases: forward, key: 3, goto: menu}
      - {phrases: backward, key: 4, goto: menu}
  request:
    ask: How can I help?
    grammar: ../grammars/reasons.yaml
    goto: request
