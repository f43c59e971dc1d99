destinations:
  sales: sip:sales@127.0.0.1:5079
  support: sip:support@127.0.0.1:5079
  operator: sip:0@127.0.0.1:5079
defaults: {tries: 2, no_input_timeout: 2s}
always:
  - {phrases: operator, key: 0, goto: operator}
states:
  menu:
    ask: Sales or support?
    choices:
      - {phrases: sales, key: 1, goto: sales}
      - {phrases: support, key: 2, goto: support}
      - {key: 3, goto: number}
      - {key: 4, goto: lecture}
  number:
    ask: Number?
    grammar: digits?length=6
    goto: {"012345": sales, else: support}
  lecture:
    ask: >
      This is a very long announcement that nobody wants to hear to its end, and it goes on and on
      and on about nothing at all, for far longer than any caller could possibly be asked to bear.
    choices: [{phrases: sales, key: 1, goto: bye}]
  sales: {transfer: sales, failed: {busy: support}}
  support: {transfer: support}
  operator: {transfer: operator}
  bye: {hangup: true}
