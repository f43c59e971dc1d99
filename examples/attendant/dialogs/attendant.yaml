# Northwind Works: puts a caller through to anyone in staff.csv, by name or by extension.
start: welcome

defaults:
  failed: reception

always:
  - {phrases: [reception, receptionist, operator], key: 0, goto: reception}

states:
  welcome:
    say: Welcome to Northwind Works.
    goto: who

  who:
    ask:
      - Say the name of the person you are calling, or enter their extension.
      - Please say their first and last name, or enter four digits.
    grammar: staff.yaml
    save: rows
    max_visits: 3
    goto:
      - {if: rows | length > 1, goto: which}
      - {goto: only_one}

  only_one:
    set: {person: "{{ rows[0] }}"}
    goto: connect

  which:
    say: More than one name sounds like that.
    choices:
      from: rows
      phrase: ["{{ item.Department }}", "the one in {{ item.Department }}"]
      say: "For {{ item.first_name }} {{ item.last_name }} in {{ item.Department }}, press {{ key }}."
    save: person
    goto: connect

  connect:
    say: Calling {{ person.first_name }} {{ person.last_name }}.
    transfer: {to: staff, number: "{{ person.Ext }}", ring: 20s}
    failed: away

  away:
    say: Sorry, they are not answering.
    ask: Would you like to try someone else?
    grammar: boolean
    goto: {yes: who, no: reception}

  reception:
    say: Putting you through to reception.
    transfer: reception
