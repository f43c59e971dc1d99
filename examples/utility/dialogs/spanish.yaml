# The Spanish branch: keys and recordings only, so that no English is ever heard.
# The recordings are placeholders made with eSpeak NG; replace them with your own.
defaults:
  input: keys
  no_match: {audio: es/no_valido.wav}
  no_input: {audio: es/sin_respuesta.wav}
  waiting: {audio: es/un_momento.wav}
  apology: {audio: es/lo_sentimos.wav}
  failed: agente

always:
  - {key: 0, goto: agente}  # wins over the 0 of utility.yaml

states:
  cuenta:
    ask: {audio: es/marque_cuenta.wav}
    grammar: digits?length=8
    confirm:
      when: always
      ask:
        - {audio: es/usted_marco.wav}
        - {digits: "{{ value }}", audio: es/digits/}
        - {audio: es/es_correcto.wav}
    save: account
    secret: true
    max_visits: 2
    goto: buscar

  buscar:
    http:
      url: "{{ settings.api }}/customers?account={{ account }}"
      headers:
        Authorization: Bearer {{ secrets.token }}
    save: customer
    goto: saldo
    failed: {404: desconocida}

  desconocida:
    say: {audio: es/no_encontrada.wav}
    goto: cuenta

  saldo:
    say:
      - {audio: es/su_saldo.wav}
      - {digits: "{{ customer.balance }}", audio: es/digits/}
    ask: {audio: es/pagar_o_salir.wav}
    choices:
      - {key: 1, goto: agente}
      - {key: 2, goto: adios}

  agente:
    say: {audio: es/le_comunico.wav}
    transfer: agente
    failed: sin_agente

  sin_agente:
    say: {audio: es/lo_sentimos.wav}
    hangup: true

  adios:
    say: {audio: es/adios.wav}
    hangup: true
