# Why people ring. Callers need not use these words: anything that means the same will do.
examples:
  fraud:
    - there's a charge i didn't make
    - someone has been using my card
    - i don't recognize this transaction
    - i want to report fraud
    - i think my account has been hacked
    - money was taken without my permission
    - there is a suspicious payment on my statement
    - somebody stole my card
    - i've been scammed
    - i want to dispute a purchase
  balance:
    - what's my balance
    - how much is in my account
    - check my account balance
    - how much money do i have
    - tell me what's left in checking
    - balance please
    - i'd like to know how much is in my savings
    - am i overdrawn
    - what are my available funds
  cards:
    - i lost my card
    - i need a new debit card
    - my card is damaged
    - can you send me a replacement credit card
    - my card isn't working
    - i want to activate my card
    - my card has expired
    - i forgot my pin
    - can i use my card abroad
  payments:
    - i'd like to pay a bill
    - i want to make a payment
    - send money to someone
    - transfer money between my accounts
    - set up a direct debit
    - cancel a standing order
    - i need to make a wire transfer
    - pay off my credit card
  hours:
    - when are you open
    - what are your opening hours
    - what time does the branch close
    - are you open on saturday
    - branch hours
    - is the bank open today
