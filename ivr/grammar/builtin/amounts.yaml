phrases: <number> | <money>
rules:
  hundreds: "{small} | ({small} | {a}) {hundred} [[and] {small}]"
  thousands: "<hundreds> | (<hundreds> | {a}) {thousand} [[and] <hundreds>]"
  whole: "{zero} | <thousands> | (<hundreds> | {a}) {million} [[and] <thousands>]"
  rounded: "{small} ({point} {digit} [{digit}] | {half}) ({thousand} | {million})"
  fraction: "{point} ({digit}+ | {pair})"
  number: >
    [{minus}] (<whole> [<fraction> | {half}] | <fraction>) | /0.3/ {in hundreds} {pair}
    | /0.1/ {digit} {digit}+ | /0.3/ <rounded>
  dollars: dollars | dollar | bucks | buck | pounds | pound | euros | euro
  cents: cents | cent | pence
  in cents: "{in cents} | {padded cents}"
  money: >
    (<whole> | {a}) <dollars> [[and] (<in cents> [<cents>] | no cents) | even | exactly]
    | <whole> [<fraction>] [<dollars>] | <whole> and <in cents> <cents> | <in cents> <cents>
    | <whole> {paired cents} | {in hundreds} {pair} [<dollars>] | /0.3/ <rounded> [<dollars>]
slots:
  small: 1..99
  a: {1: a}
  zero: {0: zero}
  hundred: {100: hundred}
  thousand: {1000: thousand | grand}
  million: {1000000: million}
  minus: {"-": minus | negative}
  point: {.: point}
  half: {.5: and a half}
  digit: {0: zero | oh, 1: one, 2: two, 3: three, 4: four, 5: five, 6: six, 7: seven, 8: eight, 9: nine}
  # "Two fifty" is 250, or two dollars and fifty cents.
  in hundreds: 1..99
  pair: 00..99
  paired cents: 00..99
  in cents: 0..99
  padded cents: 00..09
