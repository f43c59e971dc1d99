# Shared by utility.yaml and outage.yaml. Returns `known`, with `customer` saved, or `unknown`.
defaults:
  failed: unknown

states:
  by_caller_id:
    http:
      url: "{{ settings.api }}/customers?phone={{ call.from }}"
      headers: &authorized
        Authorization: Bearer {{ secrets.token }}
    save: customer
    goto: is_it_you
    failed: account

  is_it_you:
    ask: Are you calling about the service on {{ customer.street }}?
    grammar: boolean
    goto: {yes: known, no: account}

  account:
    ask: Say or enter your eight digit account number.
    grammar: digits?length=8
    save: account
    secret: true
    max_visits: 2
    goto: by_account

  by_account:
    http:
      url: "{{ settings.api }}/customers?account={{ account }}"
      headers: *authorized
    save: customer
    goto: known
    failed: {404: not_found}

  not_found:
    say: I can't find that account.
    goto: account

  known:
    return: known

  unknown:
    forget: customer
    return: unknown
