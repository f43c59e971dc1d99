timezone: America/New_York

hours:
  clinic:
    mon-fri: [08:00-12:00, 13:00-17:00]
    sat: 09:00-12:00
    12-24: 08:00-12:00
    closed: [01-01, 07-04, 12-25, 2027-11-25]

destinations:
  desk: sip:100@127.0.0.1:5070
  nurse: sip:110@127.0.0.1:5070
  on_call: sip:199@127.0.0.1:5070

settings:
  api: ${CLINIC_API:-http://127.0.0.1:8001}

pronunciations:
  Nguyen: [win, new yen]
