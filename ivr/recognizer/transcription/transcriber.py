"""Transcribes the answer to an open question, as an N-best list."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from ivr.grammar.arpa import END
from ivr.grammar.automaton import ANY_WORD
from ivr.grammar.examples import Examples, plain
from ivr.grammar.words import Words
from ivr.models.acoustic import Scores
from ivr.models.trained import Arrays, trained
from ivr.pronunciation.dictionary import is_listed
from ivr.recognizer.lexicon import spellings
from ivr.recognizer.transcription.beam import NO_WORD, Path, Step, Tokens, search
from ivr.recognizer.transcription.language_model import LanguageModel
from ivr.recognizer.transcription.network import (
    UNKNOWN,
    Network,
    best_chances,
    compile_network,
    sentence_gain,
)
from ivr.recognizer.transcription.vocabulary import (
    Rarity,
    Spelling,
    Tree,
    bare_tree,
    grown,
    letters_of,
)

NBEST = 8
MAX_CONFIRMED = 100  # words; the latest are kept
_FORMAT = 1  # takes a new number whenever what is compiled changes
_WEIGHT = 0.6  # of the language model, against the acoustic one
_END_RARITY = 2.3  # one word in ten ends a sentence
_RARE = 18.0
_UNHEARD_OF = 5.0  # rarity added for a name that is in no dictionary
_SHORTEST_NAME = 7  # letters; a shorter word of an example that no dictionary has is often a slip
_NON_WORD_COST = 3.0  # for what neither the site nor the dictionary has


class Transcriber:
    """Holds no reference to its examples, so that it can be kept for just as long as they live."""

    def __init__(self, examples: Examples, tokens: Sequence[str]) -> None:
        self._texts = tokens
        self._tokens = Tokens(
            *letters_of([token.strip() for token in tokens]),
            np.array([token.startswith(" ") for token in tokens]),
        )
        self._rarity = Rarity(tokens)
        self._pronouncer = examples.locale.pronouncer
        slots = {name: slot.spoken.automaton.arcs for name, slot in examples.slots.items()}
        content = examples.sentences, examples.titles, examples.texts, slots
        key = _FORMAT, tokens, content, examples.locale.pronunciations
        arrays = trained("language-models", key, lambda: self._compile(examples))
        self._network = Network(*(arrays[f"network {name}"] for name in Network._fields))
        self._tree = Tree(*(arrays[f"tree {name}"] for name in Tree._fields))
        self._words: list[str] = arrays["words"].tobytes().decode().split()
        self._ids = {word: index for index, word in enumerate(self._words)}

    def _compile(self, examples: Examples) -> Arrays:
        ngrams = LanguageModel(examples).ngrams
        classes = {f"{{{name}}}": slot.spoken.automaton for name, slot in examples.slots.items()}
        members = {word for c in classes.values() for word in c.vocabulary} - {ANY_WORD}
        texts = (text for text in examples.texts.values() if isinstance(text, tuple))
        written = {w for s in chain(*examples.sentences.values(), *texts) for w in s.split()}
        own = members | {word for word in written - classes.keys() if self._is_special(word)}
        names = {word for word in own if word in members or len(word) >= _SHORTEST_NAME}

        words = sorted(members | {ngram[-1] for ngram in ngrams.listed})
        ids = {word: index for index, word in enumerate(words)}
        unheard_of = [_UNHEARD_OF * (word in names and not is_listed(word)) for word in words]
        rarity = np.add([*map(self._rarity, words)], unheard_of, dtype=np.float32)
        rarity[ids[END]] = _END_RARITY
        network = compile_network(ngrams, classes, ids, rarity)

        self._pronouncer.learn(own)
        gains = best_chances(network) + rarity
        spoken = [word for word in words if word != END and np.isfinite(gains[ids[word]])]
        ways = (self._spellings(word, ids[word], gains[ids[word]], word in own) for word in spoken)
        tree = grown(bare_tree(), list(chain(*ways)))
        return {
            **{f"network {name}": array for name, array in network._asdict().items()},
            **{f"tree {name}": array for name, array in tree._asdict().items()},
            "words": np.frombuffer(" ".join(words).encode(), np.uint8),
        }

    def _is_special(self, word: str) -> bool:
        """Whether the acoustic model may well not know how to spell it."""
        respelled = bool(self._pronouncer.respellings(word))
        return respelled or not is_listed(word) or self._rarity(word) > _RARE

    def _spellings(self, word: str, index: int, gain: float, is_own: bool) -> Iterator[Spelling]:
        rarity = self._rarity(word)
        ways = spellings(word, self._pronouncer) if is_own else {word: 0.0}
        for way, cost in ways.items():
            letters = way.replace(" ", "")
            if letters != word:  # "knight" spelled "night" is no surprise
                cost += 0.01 + _WEIGHT * max(0, rarity - self._rarity(letters))
            elif way != word:
                continue
            yield Spelling(letters, index, cost, _WEIGHT * gain - cost, is_own)

    def prepare(self) -> None:
        """Loads the compiled search and the dictionary, so that the first caller does not wait."""
        scores = np.full((1, len(self._texts) + 1), -np.log(len(self._texts) + 1), np.float32)
        self.transcribe(scores, ["zzyzzx"])

    def transcribe(self, scores: Scores, confirmed: Sequence[str] = ()) -> list[tuple[str, float]]:
        """The likeliest lines, each with its probability.

        `confirmed` has what this caller has agreed to having said, whose words are favoured.
        """
        network, tree, words = self._with_cache(confirmed)
        paths, trail = search(scores, self._tokens, tree, network, _WEIGHT)
        # Paths that differ in their states alone are the same sounds, and must not be added up.
        sounds: dict[tuple[int, int, int], float] = defaultdict(lambda: -np.inf)
        for path in paths:
            key = path.said, path.state, path.inside
            sounds[key] = np.logaddexp(sounds[key], path.score - path.gain)
        totals: dict[str, float] = {}
        for path in sorted(paths, key=lambda path: -path.score):
            ids, said = self._trace(path, trail, words)
            if said and (text := " ".join(said)) not in totals:
                sound = sounds[path.said, path.state, path.inside]
                totals[text] = sound + _rescore(network, ids, said)
                if len(totals) == NBEST:
                    break
        whole = np.logaddexp.reduce([*totals.values()])
        ranked = sorted(totals, key=lambda text: -totals[text])
        return [(text, float(np.exp(totals[text] - whole))) for text in ranked]

    def _with_cache(self, confirmed: Sequence[str]) -> tuple[Network, Tree, list[str]]:
        """Copies, so that nothing of one call is left for another."""
        said = [w for text in confirmed for w in plain(text).split() if w.isascii()]
        if not (said := said[-MAX_CONFIRMED:]):
            return self._network, self._tree, self._words
        new = [word for word in dict.fromkeys(said) if word not in self._ids]
        ids = {word: len(self._words) + index for index, word in enumerate(new)}
        network = self._network._replace(
            rarity=np.append(self._network.rarity, np.array([*map(self._rarity, new)], np.float32)),
            confirmed=np.array([(ids if w in ids else self._ids)[w] for w in said], np.int64),
        )
        ways = [
            way
            for word in new
            for way in self._spellings(word, ids[word], self._rarity(word), self._is_special(word))
        ]
        return network, grown(self._tree, ways) if ways else self._tree, self._words + new

    def _trace(self, path: Path, trail: list[Step], words: list[str]) -> tuple[list[int], Words]:
        steps, at = [(path.closed, "")], path.step
        while at:
            at, closed, token = trail[at]
            steps.append((closed, self._texts[token].strip()))
        ids, said, letters = [], [], ""
        for closed, text in reversed(steps):
            if closed != NO_WORD:
                ids.append(closed)
                said.append(letters if closed == UNKNOWN else words[closed])
                letters = ""
            letters += text
        return ids, tuple(said)


def _rescore(network: Network, ids: list[int], said: Words) -> float:
    """The second pass, which sees the whole sentence."""
    strange = sum(i == UNKNOWN and not is_listed(word) for i, word in zip(ids, said, strict=True))
    return _WEIGHT * sentence_gain(network, ids) - _NON_WORD_COST * strange
