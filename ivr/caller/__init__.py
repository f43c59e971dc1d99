"""The scripted caller.

It is a small SIP phone of its own, not pjsua2, which cannot accept a REFER without dialling its
target and holds only four calls.
"""
