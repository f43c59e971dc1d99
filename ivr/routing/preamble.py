"""Parts a request from the greetings, introductions and thanks around it, and into clauses.

All text here is as the recognizer writes it: lower case, with no punctuation.
"""

import re

_HESITATION = re.compile(r"\b(?:u+h+m*|u+m+|erm?|hm+)\b")
# The words that begin a clause, where speech has no commas to show it.
_OPENER = (
    r"(?:i|i'm|i'd|i've|i'll|we|we're|we'd|we've|it's|there's|(?:can|could|would|will|do|are) you"
    r"|(?:can|could|do|may|should|am) i|is (?:it|there)|how|what|what's|when|where|why|please"
    r"|my|somebody|someone|and|but|so|because|anyway)\b"
)
_NAME = rf"(?:(?!{_OPENER})[a-z']+ ){{1,3}}?"
_HELLO = r"(?:hi|hello|hey|hiya|good (?:morning|afternoon|evening|day))"
_GREETING = re.compile(
    rf"^(?:(?:{_HELLO}(?: there)?|yes|yeah|okay|ok|oh|ah|well|so|and|alright|all right|anyway"
    r"|excuse me|sorry to (?:bother|trouble) you|thank(?:s| you)(?! for)"
    r"|(?:how are you(?: doing| today)*"
    rf"|(?:i hope you can|i wonder if you can|can you) help(?: me)?)(?= {_OPENER})) )+"
)
_INTRODUCTION = re.compile(
    rf"\b(?:(?:{_HELLO} (?:[a-z']+ )?)?my name(?: is|'s) {_NAME}"
    rf"|(?:^|{_HELLO} (?:[a-z']+ )?)(?:this is {_NAME}|it's {_NAME}(?=here|calling|speaking)))"
    rf"(?:(?:here|calling|speaking) |(?={_OPENER}|$))"
    r"|^my name is [a-z']+ [a-z']+ "
)
_THANKS = re.compile(
    r"(?: (?:thanks|thank you)(?: (?:very|so) much| a lot)?(?: for your help)?| please| cheers"
    r"| bye| goodbye| (?:that|it)(?: would|'d) be (?:great|good|lovely|helpful)"
    r"| i(?:'d)? appreciate it| if (?:you could|you can) let me know| if that's (?:ok|okay))$"
)
_JOINTS = ("and", "but", "so", "because", "anyway")
# An opener after one of these goes on with the clause: "how do i", "if i", "pay my".
_BINDING = frozenset(
    "how what when where why if that do did can could may should would will am have was is "
    "know think me tell".split()
)
_CLAUSE_START = re.compile(rf"(?!my\b|please\b){_OPENER}")
_SHORTEST_CLAUSE = 3


def without_hesitations(text: str) -> str:
    return " ".join(_HESITATION.sub("", text).split())


def without_courtesies(text: str) -> str:
    """`text` itself if it is nothing else, since a greeting may be a destination too."""
    bare = f" {without_hesitations(text)}"
    while (shorter := _THANKS.sub("", bare)) != bare:
        bare = shorter
    return _GREETING.sub("", f"{bare.strip()} ").strip() or text


def without_introduction(text: str) -> str:
    """This can be wrong ("my name is misspelled, can you fix it"), so try `text` as well."""
    return _INTRODUCTION.sub("", f"{text} ").strip() or text


def clauses(text: str) -> list[str]:
    words = text.split()
    starts = [0]
    for at in range(_SHORTEST_CLAUSE, len(words) - _SHORTEST_CLAUSE + 1):
        bound = words[at - 1] in _BINDING or words[at - 1] in _JOINTS
        opens = _CLAUSE_START.match(" ".join(words[at : at + 2]))
        if opens and not bound and at - starts[-1] >= _SHORTEST_CLAUSE:
            starts.append(at)
    return [" ".join(words[a:b]) for a, b in zip(starts, [*starts[1:], len(words)], strict=True)]
