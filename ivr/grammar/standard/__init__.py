"""The formats that people bring from other systems: SRGS, JSGF and ViaVoice BNF."""

XML_SUFFIXES = (".grxml", ".xml")
SUFFIXES = (*XML_SUFFIXES, ".gram", ".jsgf", ".bnf")
