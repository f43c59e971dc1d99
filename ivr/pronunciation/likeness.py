"""Writes phones as their features, so that plain edit distance says how alike two sounds are."""

import re
from functools import lru_cache

# Three marks each. A consonant: manner, place, voicing. A vowel: that it is one, height, backness.
_FEATURES = dict(
    re.findall(
        r"(\w+)=(\S+)",
        """P=sl- B=sl+ T=sa- D=sa+ K=sv- G=sv+ CH=fp- JH=fp+ F=fl- V=fl+ TH=fd- DH=fd+ S=fa- Z=fa+
        SH=fp- ZH=fp+ HH=h- M=nl+ N=na+ NG=nv+ L=ga+ R=gr+ W=gl+ Y=gp+
        IY=V1< IH=V1= EY=V2< EH=V2< AE=V3< AH=V2= ER=V2=r AA=V3> AO=V3> OW=V2> UH=V1> UW=V1>
        AY=V3=< AW=V3=> OY=V2><""",
    )
)


@lru_cache(maxsize=2000)
def features(phones: str) -> str:
    return "".join(_FEATURES[phone] for phone in phones.split())
