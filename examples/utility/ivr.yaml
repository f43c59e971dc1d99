numbers:
  "+1 412 555 0150": utility.yaml
  "+1 412 555 0151": outage.yaml
  else: utility.yaml

destinations:
  agent: sip:200@127.0.0.1:5070
  agente: sip:201@127.0.0.1:5070

settings:
  api: ${UTILITY_API:-http://127.0.0.1:8002}

secrets:
  token: ${UTILITY_TOKEN:-example-token}
