# What callers say. None of these is among the examples. Each is spoken with values of its slot.
medicine:
  - hi i'm nearly out of my {} and need some more
  - could you get my {} ready for friday
  - does {} make you sleepy
  - my doctor put me on {} last week
  - i need to refill {}
  - is it okay to drive after taking {}
branch:
  - how late is the one in {} open
  - i'm trying to find your {} location
  - what time does {} open tomorrow
  - do you still have a store in {}
person:
  - hello could i talk to {} please
  - i was told to ask for {}
  - "{} called me this morning"
  - is {} working today
plan:
  - i'd like to sign up for {}
  - is {} worth the money
  - i have a question about my {} account
