phrases: "{answer}"
rules:
  yes: yes | yeah | yep | yup | sure | okay | right | correct | absolutely
  agreed: (that's | that is) (right | correct) | it is | i do | i am | i would | please
  no: no | nope | nah
  denied: >
    [that's | that is] (wrong | incorrect | not right | not correct) | it isn't | it's not
    | i don't | i do not | i'm not | not really
slots:
  answer:
    "yes": ["<yes> [<agreed>]", "(that's | that is) (right | correct)"]
    "no": ["<no> [<denied> | thanks | thank you]", <denied>]
