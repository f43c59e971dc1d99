"""SIP and RTP: a UDP front, and the pjsua2 workers behind it."""
