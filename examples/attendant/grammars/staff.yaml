table: staff.csv  # 3,000 fictional people
phrases:
  - "[<opening>] {First Name} {Last Name} [in {Department}]"
  - "[extension] {Ext}"
rules:
  opening: (can i | i'd like to) (speak | talk) (to | with) | i'm calling for
keys: Ext
