call: {at: 2027-03-02 10:00}  # a Tuesday
http:
  POST /verify: 200
  GET /free: {json: ["09:00", "14:30", "16:00"]}
  POST /appointments: 201

tests:
  - name: a booking in one sentence, with one field corrected
    steps:
      - says: an appointment
      - says: one two three four five six
      - says: June eighteenth, nineteen sixty eight
      - expect:
          request: {url: POST /verify, json: {patient: "123456", born: 1968-06-18}}
      - says: Doctor Chen on Thursday at two thirty PM
      - expect: {prompt: "Doctor Chen, on Thursday, March fourth, at two thirty PM"}
      - says: no, Wednesday
      - expect: {prompt: "Doctor Chen, on Wednesday, March third, at two thirty PM"}
      - says: yes
      - expect:
          request:
            url: POST /appointments
            json: {doctor: Doctor Chen, date: 2027-03-03, time: "14:30"}
          prompt: You're booked
          ended: true

  - name: only missing fields are asked for, and free times are offered
    http:
      GET /free: [{json: []}, {json: ["09:00", "16:00"]}]
    steps:
      - press: 1
      - press: 123456
      - press: "06181968"
      - says: Friday at ten AM
      - expect: {prompt: or Doctor Patel}
      - says: Doctor Patel
      - says: yes
      - expect: {prompt: [nothing free that day, What day]}
      - says: March eighth
      - says: yes
      - expect: {prompt: "For four PM, press two"}
      - says: four PM
      - expect:
          variables: {visit: {doctor: Doctor Patel, date: 2027-03-08, time: "16:00"}}
          state: goodbye

  - name: a wrong date of birth, twice
    http: {POST /verify: 403}
    steps:
      - press: 1
      - press: 123456
      - press: "01011990"
      - expect: {prompt: doesn't match, state: patient}
      - press: 123456
      - press: "01021990"
      - expect: {transferred: desk}

  - name: an emergency in the middle of another question
    transfers: {on_call: no_answer}
    steps:
      - press: 1
      - says: sorry, my husband is having chest pain right now
      - expect: {prompt: dial 9 1 1, state: dial_911}

  - name: the nurse does not answer
    transfers: {nurse: no_answer}
    steps:
      - says: talk to the nurse
      - expect: {state: voicemail}
      - says: This is Pat. Please call me about my prescription.
      - expect: {prompt: call you back, ended: true}

  - name: closed on a holiday
    call: {at: 2027-11-25 10:00}
    steps:
      - expect: {state: closed}
      - says: yes please
      - expect: {prompt: after the tone}
      - hangup
