phrases:
  - "[<opening>] [<with> {doctor}] [on] {date} [[at] {time}] [<with> {doctor}]"
  - "[<opening>] <with> {doctor}"
rules:
  opening: (i'd like | i want | can i have) (an appointment | to come in | to see) | to see
  with: "[with]"
slots:
  doctor:
    Doctor Chen: ["[doctor | dr] chen"]
    Doctor Nguyen: ["[doctor | dr] nguyen"]
    Doctor Patel: ["[doctor | dr] patel"]
  date: date?future=true
  time: time
