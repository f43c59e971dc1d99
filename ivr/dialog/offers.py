"""Menus that are made from data during a call."""

from collections import Counter
from dataclasses import replace

from ivr.dialog.conversation import Conversation, Failed
from ivr.dialog.model import DataMenu, Question, route_key
from ivr.dialog.prompts import Part
from ivr.dialog.readout import speakable
from ivr.dialog.templates import TemplateError
from ivr.grammar.choices import Option, menu

MAX_DATA_CHOICES = 99


def with_data(talk: Conversation, question: Question, data: DataMenu) -> Question:
    memory = talk.memory
    items = data.items.value(memory.visible())
    if not isinstance(items, list | tuple | None):
        raise TemplateError(data.items, "`from` must give a list")
    items = [item for item in items or () if item is not None][:MAX_DATA_CHOICES]
    if not items:
        raise Failed("empty")
    secret = memory.is_secret(data.items)
    memory.mark_local("item", secret=secret)
    options, titles = [], {}
    offer: list[Part] = []
    for key, item in enumerate(items, 1):
        variables = memory.visible(item=item, key=key)
        phrases = [str(phrase.text(variables)) for phrase in data.phrases]
        if not (phrases or isinstance(item, dict | list)):
            phrases = [speakable(item, memory.now)]
        options.append(Option(item, phrases, str(key)))
        titles[route_key(item)] = [*phrases, str(key)][0]
        offer += talk.render(data.say, item=item, key=key)
    # Words that would pick two items pick neither; their keys still do.
    uses = Counter(phrase for option in options for phrase in set(map(str.lower, option.phrases)))
    options = [o._replace(phrases=[p for p in o.phrases if uses[p.lower()] == 1]) for o in options]
    return replace(
        question,
        grammars=(menu(options, talk.locale), *question.grammars),
        secret=question.secret or secret,
        titles=titles,
        offer=tuple(offer),
    )
