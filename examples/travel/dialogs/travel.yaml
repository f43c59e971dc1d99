# A station's travel kiosk, whose grammars came from other systems: ViaVoice, SRGS and JSGF.
destinations:
  desk: sip:desk@127.0.0.1:5070

defaults:
  failed: desk

states:
  request:
    ask:
      - Welcome to the station. What can I help you with?
      - You can say, buy a ticket, lost luggage, or taxi.
    grammar: request.bnf
    goto: {ticket: trip, luggage: luggage, taxi: taxi, again: request}

  trip:
    ask:
      - Where are you going, and when?
      - Say something like, to Boston next Tuesday.
    grammar: trip.grxml
    save: trip
    goto: fare

  fare:
    ask: One way, or round trip?
    grammar: fare.jsgf
    save: fare
    goto: sale

  sale:
    say: >
      A {{ fare }} ticket to {{ trip.city }}{% if trip.day is defined %}, on
      {{ trip.day | date }}{% endif %}. The ticket desk will take your payment.
    goto: desk

  luggage:
    say: The luggage office is beside platform one.
    goto: more

  taxi:
    say: Taxis wait outside the main doors.
    goto: more

  more:
    ask: Anything else?
    grammar: boolean
    goto: {yes: request, no: goodbye}

  desk:
    transfer: desk

  goodbye:
    say: Have a good trip.
    hangup: true
