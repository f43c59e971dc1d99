destinations:
  reception: sip:0@127.0.0.1:5070
  staff: {uri: "sip:{number}@127.0.0.1:5070", allow: "[1-4]XXX"}
