# The outage line. It has a number of its own, and the main menu leads here too.
defaults:
  failed: agent

states:
  who:
    say: If a line is down, stay away from it and dial 9 1 1.
    dialog: identify.yaml
    goto: {known: report, unknown: agent}

  report:
    http:
      url: "{{ settings.api }}/outages"
      headers:
        Authorization: Bearer {{ secrets.token }}
      json: {account: "{{ customer.account }}"}
    save: outage
    goto: reported

  reported:
    say: Thank you. We expect to have your power back by {{ outage.until | time }}. Goodbye.
    hangup: true

  agent:
    say: Let me get an agent.
    transfer: agent
