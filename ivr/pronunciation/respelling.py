"""Sounds to plain letters, as someone might write a word that they have only heard."""

import re

_LETTERS = dict(
    re.findall(
        r"(\w+)=(\w+)",
        """AA=o AE=a AH=a AO=o AW=ow AY=i EH=e ER=er EY=ay IH=i IY=ee OW=o OY=oy UH=u UW=u
        DH=th HH=h JH=j ZH=zh""",
    )
)
_HABITS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"ngk", "nk"),
        (r"ngg", "ng"),
        (r"kw", "qu"),
        (r"k(?=[aoulrt])", "c"),
        (r"ee$", "y"),
        (r"ee(?=[aeiou])", "i"),
        (r"ay(?=[^aeiou][aeiouy])", "a"),
        (r"(?<=[^aeiou])z$", "s"),
    ]
]


def respell(phones: str) -> str:
    spelling = "".join(_LETTERS.get(phone, phone.lower()) for phone in phones.split())
    for habit, replacement in _HABITS:
        spelling = habit.sub(replacement, spelling)
    return spelling
