# A fictional pharmacy, whose products, places and people are rare or made-up words.
examples:
  refill:
    - i need a refill of {medicine}
    - can you refill my prescription
    - i'm running out of {medicine}
    - order more {medicine} for me
    - i'd like to renew my {medicine} prescription
    - my tablets are nearly gone
    - repeat prescription please
    - i have no refills left on my {medicine}
  advice:
    - what are the side effects of {medicine}
    - can i take {medicine} with alcohol
    - i missed a dose of {medicine}
    - is {medicine} safe when you're pregnant
    - i have a question about my medication
    - how many should i take a day
    - my new pills make me dizzy
    - should i take it with food
  branch:
    - when does the {branch} store close
    - where is your {branch} branch
    - are you open on sunday in {branch}
    - directions to the pharmacy in {branch}
    - what are your opening hours
    - is there parking at {branch}
    - which store is nearest to me
    - what time do you open
  person:
    - can i speak to {person}
    - put me through to {person}
    - is {person} there
    - i'm returning a call from {person}
    - i'd like to leave a message for {person}
    - transfer me to the manager
    - i want to talk with {person}
    - "{person} please"
  plans:
    - i want to join {plan}
    - how much does {plan} cost
    - cancel my {plan} membership
    - tell me about your loyalty scheme
    - how many points do i have
    - what do i get with {plan}
    - sign me up for the savings club
    - i lost my {plan} card
slots:
  medicine: [xarelto, eliquis, jardiance, ozempic, trulicity, lisinopril, atorvastatin, metformin,
    amlodipine, omeprazole, losartan, gabapentin, sertraline, montelukast, escitalopram, bupropion,
    furosemide, pantoprazole, trazodone, tamsulosin, meloxicam, clopidogrel, carvedilol, duloxetine,
    venlafaxine, allopurinol, famotidine, cetirizine, lamotrigine, quetiapine, symbicort, januvia,
    entresto, farxiga, vyvanse, synthroid, humira, dupixent, rybelsus, linzess]
  branch: [aliquippa, monongahela, zelienople, punxsutawney, kittanning, sewickley, coraopolis,
    blawnox, wilmerding, duquesne, charleroi, ligonier, tarentum, youghiogheny, conneaut, nemacolin,
    ohiopyle, emsworth, pitcairn, bellevue, canonsburg, leetsdale, harmarville, verona, donora]
  person: [anika venkataraman, tobias okonkwo, marisol echeverria, dmitri kovalenko, leila farrokhzad,
    kwame adjei, ingrid halvorsen, priya raghunathan, mateo zabaleta, yusuf demirci, helen pruitt,
    noriko takahashi, callum macalister, renata wisniewski, omar belkacem, sunita chaudhary,
    gareth llewellyn, thandiwe mokoena, stefan lindqvist, joanne kowalczyk, brian leigh, carol knight,
    farida haddad, lucian petrescu, imogen thackeray]
  plan: [medisaver, wellpoints, carepass, flexidose, pillpal, vitaplus, rexaclub, dosewise, kidzcare,
    zenviva]
