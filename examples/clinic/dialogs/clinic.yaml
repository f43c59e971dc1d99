# Riverside Clinic: books appointments and rings the nurse, or takes a message after hours.
start: welcome

defaults:
  failed: desk

always:
  - phrases: [emergency, chest pain, chest pains, can't breathe, trouble breathing, overdose]
    anywhere: true
    key: 9
    goto: emergency
  - {phrases: [receptionist, operator, front desk], key: 0, goto: desk}

states:
  welcome:
    say: Thanks for calling Riverside Clinic. In an emergency, press 9.
    goto:
      - {if: not open.clinic, goto: closed}
      - {goto: menu}

  menu:
    ask: Would you like an appointment, or the nurse?
    choices:
      - {phrases: ["[an] appointment", "(book | make) an appointment"], value: appointment, key: 1, goto: patient}
      - {phrases: ["[the | a] nurse", "(speak | talk) to (the | a) nurse"], value: nurse, key: 2, goto: nurse}

  patient:
    ask: What is your six digit patient number?
    grammar: digits?length=6
    save: patient
    max_visits: 2
    goto: birthday

  birthday:
    ask: And your date of birth?
    grammar: date?past=true;year=true
    save: born
    secret: true
    goto: verify

  verify:
    http:
      url: "{{ settings.api }}/verify"
      json: {patient: "{{ patient }}", born: "{{ born }}"}
    goto: booking
    failed: {403: mismatch}

  mismatch:
    say: That doesn't match our records.
    goto: patient

  booking:
    ask: Which doctor would you like to see, and when?
    grammar: booking.yaml
    fields:
      doctor: {ask: "Doctor Chen, Doctor Nguyen, or Doctor Patel?"}
      date: {ask: "What day?"}
      time: {ask: "At what time?"}
    confirm:
      when: always
      ask: "{{ value.doctor }}, on {{ value.date | date }}, at {{ value.time | time }}. Is that right?"
    save: visit
    goto: free_times

  free_times:
    http: "{{ settings.api }}/free?doctor={{ visit.doctor }}&date={{ visit.date }}"
    save: free
    goto:
      - {if: visit.time in free, goto: book}
      - {if: free, goto: other_time}
      - {goto: other_day}

  other_time:
    say: That time is taken.
    choices:
      from: free[:4]
      phrase: "{{ item | time }}"
      say: "For {{ item | time }}, press {{ key }}."
    save: time
    goto: change_time

  change_time:
    set:
      visit: {doctor: "{{ visit.doctor }}", date: "{{ visit.date }}", time: "{{ time }}"}
    goto: book

  other_day:
    say: "{{ visit.doctor }} has nothing free that day."
    forget: [visit.date]
    max_visits: 3
    goto: booking

  book:
    http:
      url: "{{ settings.api }}/appointments"
      json:
        patient: "{{ patient }}"
        doctor: "{{ visit.doctor }}"
        date: "{{ visit.date }}"
        time: "{{ visit.time }}"
    max_visits: 3
    goto: booked
    failed: {409: free_times}  # somebody else has just taken it

  booked:
    say: You're booked for {{ visit.date | date }}, at {{ visit.time | time }}.
    goto: goodbye

  nurse:
    say: I'll try the nurse.
    transfer: {to: nurse, ring: 20s}
    failed: nurse_away

  nurse_away:
    say: The nurse is with a patient.
    goto: voicemail

  desk:
    say: I'll put you through to the front desk.
    transfer: {to: desk, ring: 30s}
    failed: voicemail

  closed:
    say: We're closed just now.
    ask: Would you like to leave a message?
    grammar: boolean
    goto: {yes: voicemail, no: goodbye}
    failed: voicemail

  voicemail:
    say: Please leave your name, number and message after the tone.
    record: {max: 2m, deliver: "{{ settings.api }}/voicemail"}
    goto: message_taken
    failed: goodbye

  message_taken:
    say: Thank you. We'll call you back.
    goto: goodbye

  emergency:
    say: If this is life threatening, hang up and dial 9 1 1. I'm calling the doctor on call.
    transfer: {to: on_call, ring: 30s}
    failed: dial_911

  dial_911:
    say: The doctor did not answer. Please hang up and dial 9 1 1.
    hangup: true

  goodbye:
    say: Goodbye.
    hangup: true
