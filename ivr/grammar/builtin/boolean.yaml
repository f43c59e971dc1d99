phrases: "{answer}"
rules:
  # A lone "right" is left out: it is as often a direction, or a mere "go on".
  yes: yes | yeah | /0.3/ yep | /0.1/ yup | sure | okay | absolutely | definitely | certainly | of course
  agreed: >
    correct | exactly | affirmative | (that's | it's | you're) (right | correct | fine | good)
    | sounds (good | right | great) | go ahead | all right | alright | please do | you got it
    | it is | i do | i am | i would | i did | i have | i think so
  no: no | nope | /0.1/ nah
  denied: >
    [that's | it's] (wrong | incorrect | not (right | correct | it | what i said)) | negative
    | that isn't (right | correct | it) | it isn't | it's not | i don't [think so] | i'm not
    | i didn't | i haven't | i wouldn't | not (really | quite | at all | now | today | right now)
    | (absolutely | definitely | certainly | of course) not
  done: (that's | that'll be | that will be | that was) (all | it | everything) | i'm (good | fine | done)
slots:
  answer:
    "yes": ["<yes> [<agreed> | right | yes | yeah | sure | that's it]", <agreed>, uh huh]
    "no": ["<no> [no] [<denied> | <done> | that's okay | way]", <denied>]
