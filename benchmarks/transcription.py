"""Measures the language model of open questions, and two richer models against it.

python -m benchmarks.transcription [--corpus DIR]
"""

import json
import math
import os
import time
from argparse import ArgumentParser
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import yaml
from rapidfuzz.distance import Levenshtein

from benchmarks.routing import SETS, cases_of, spoken_cases
from benchmarks.synthetic import recognizer, scores_of
from ivr.grammar.arpa import Ngrams
from ivr.grammar.examples import Examples, plain, read_example_table
from ivr.grammar.loader import load_grammar
from ivr.grammar.words import Words
from ivr.models.acoustic import Scores
from ivr.recognizer.transcription.ngrams import fit_weights, kneser_ney, ngrams_of, perplexity
from ivr.recognizer.transcription.transcriber import Transcriber
from ivr.source.table import read_table
from ivr.source.text import Text

Speech = list[tuple[str, Scores]]  # the words to listen for, and the recording
Hear = Callable[[Scores], str]
Predict = Callable[[Words], list[float]]  # the probability of each word of a sentence

_PHARMACY = Path(__file__).parent / "pharmacy"
_RESCORING_WEIGHT = 0.6


def _hear(examples: Examples, confirmed: Sequence[str] = ()) -> Hear:
    transcriber = Transcriber(examples, recognizer().model.tokens)
    return lambda scores: transcriber.transcribe(scores, confirmed)[0][0]


def _missed(hear: Hear, speech: Speech) -> int:
    heard = ((words.split(), hear(scores).split()) for words, scores in speech)
    return sum(word not in text for words, text in heard for word in words)


def _errors(hear: Hear, speech: Speech) -> int:
    return sum(Levenshtein.distance(text.split(), hear(scores).split()) for text, scores in speech)


def _compare(name: str, count: Callable[[Hear, Speech], int], hear: Hear, speech: Speech) -> None:
    words = sum(len(text.split()) for text, _ in speech)
    before, began_s = count(recognizer().model.transcribe, speech), time.perf_counter()
    after = count(hear, speech)
    took_ms = 1000 * (time.perf_counter() - began_s) / len(speech)
    print(f"{name}: {before} -> {after} errors in {words} words; {took_ms:.0f} ms", flush=True)


def _examples(path: Path) -> Examples:
    examples = load_grammar(str(path))
    assert isinstance(examples, Examples)
    return examples


def own_words(corpus: Path) -> None:
    """The settings were chosen on every other name, starting from the first."""
    pharmacy = _examples(_PHARMACY / "requests.yaml")
    frames = yaml.safe_load((_PHARMACY / "cases.yaml").read_bytes())
    halves: tuple[Speech, Speech] = [], []
    for slot, grammar in pharmacy.slots.items():
        for index, name in enumerate(grammar.values or ()):
            for turn in 2 * index, 2 * index + 1:
                said = frames[slot][turn % len(frames[slot])].format(name)
                halves[index % 2].append((name, scores_of(said, corpus)))
    _compare("pharmacy names, tuned on", _missed, _hear(pharmacy), halves[0])
    _compare("pharmacy names, held out", _missed, _hear(pharmacy), halves[1])

    literal = {
        label: tuple(
            Text(sentence.format(**{slot: name}), sentence.place)
            for slot, grammar in pharmacy.slots.items()
            if (marked := [s for s in sentences if f"{{{slot}}}" in s])
            for index, name in enumerate(grammar.values or ())
            for sentence in [marked[index % len(marked)]]
        )
        for label, sentences in pharmacy.sentences.items()
    }
    hear = _hear(replace(pharmacy, sentences=literal, slots={}))
    _compare("the same, each in one example and no slot", _missed, hear, halves[1])

    bank = read_example_table(corpus / "banking77" / "examples_10.csv")
    transcriber = Transcriber(bank, recognizer().model.tokens)
    names = {id(scores): name for name, scores in halves[1]}
    _compare(
        "the same, only confirmed earlier in the call",
        _missed,
        lambda scores: transcriber.transcribe(scores, [names[id(scores)]])[0][0],
        halves[1],
    )


def coffee(corpus: Path) -> None:
    """Real speech. The order's own grammar gives the slots, and a few of its phrases examples."""
    folder, pharmacy = corpus / "coffee", _examples(_PHARMACY / "requests.yaml")
    place = pharmacy.sentences["refill"][0].place
    orders = (
        "can i get a {size} {roast} {coffeeDrink} with {milkAmount}",
        "i'd like a {numberOfShots} {size} {coffeeDrink} with {sugarAmount} and {milkAmount}",
        "make me a {roast} {numberOfShots} {coffeeDrink}",
    )
    sentences = {**pharmacy.sentences, "order": tuple(Text(order, place) for order in orders)}
    slots = {**pharmacy.slots, **load_grammar(str(folder / "coffee.yaml")).slots}
    speech = [
        (" ".join(json.loads(row["value"]).values()), scores_of(folder / row["audio"], corpus))
        for row in read_table(folder / "cases.csv", ["audio", "value"])[::2]
    ]
    hear = _hear(replace(pharmacy, sentences=sentences, slots=slots))
    _compare("coffee slots, real speech", _missed, hear, speech)


def _spoken(corpus: Path, name: str) -> Speech:
    return [(plain(text), scores_of(text, corpus)) for text, _ in spoken_cases(corpus / name)]


def ordinary(corpus: Path) -> None:
    rows = read_table(corpus / "telephone" / "cases.csv", ["audio", "text"])
    speech = {name: _spoken(corpus, name) for name in SETS}
    speech["telephone"] = [
        (plain(row["text"]), scores_of(corpus / "telephone" / row["audio"], corpus)) for row in rows
    ]
    models = {name: read_example_table(corpus / name / "examples_10.csv") for name in SETS}
    for model, examples in {"pharmacy": _examples(_PHARMACY / "requests.yaml"), **models}.items():
        for name, said in speech.items():
            _compare(f"{name} speech, {model} model", _errors, _hear(examples), said)


def _trigram(sentences: Sequence[str]) -> Ngrams:
    return kneser_ney(ngram for text in sentences for ngram in ngrams_of(tuple(text.split())))


def _richer(examples: Examples, tuning: list[Words]) -> dict[str, Predict]:
    everything = [text for texts in examples.sentences.values() for text in texts]
    trigram, by_label = _trigram(everything), [*map(_trigram, examples.sentences.values())]
    skips = kneser_ney(
        n[::2] for text in everything for n in ngrams_of(tuple(text.split())) if n[2:]
    )

    def with_skips(words: Words) -> list[tuple[float, float]]:
        return [
            (
                trigram.probability(n),
                (skips.probability(n[::2]) if n[2:] else trigram.probability(n)),
            )
            for n in ngrams_of(words)
        ]

    def by_destination(words: Words, share: float = 0.5) -> list[float]:
        """A sentence keeps to one destination, so each word tells more of which."""
        belief, found = np.full(len(by_label), 1 / len(by_label)), []
        for ngram in ngrams_of(words):
            own = np.array([model.probability(ngram) for model in by_label])
            joint = belief * (share * own + (1 - share) * trigram.probability(ngram))
            found.append(float(joint.sum()))
            belief = joint / joint.sum() if joint.any() else belief
        return found

    weights = fit_weights([pair for words in tuning for pair in with_skips(words)])
    return {
        "trigram": lambda words: [trigram.probability(ngram) for ngram in ngrams_of(words)],
        "with a skipping model": lambda words: list(np.array(with_skips(words)) @ weights),
        "mixture by destination": by_destination,
    }


def richer_models(corpus: Path) -> None:
    """Each takes the trigram's place in the scores of the N-best."""
    for name in SETS:
        examples = read_example_table(corpus / name / "examples_10.csv")
        texts = [tuple(plain(text).split()) for text, label in cases_of(corpus / name) if label]
        models = _richer(examples, texts[::2])
        transcriber = Transcriber(examples, recognizer().model.tokens)
        heard = [(text, transcriber.transcribe(scores)) for text, scores in _spoken(corpus, name)]
        for model, predict in models.items():
            figure = perplexity([chance for words in texts[1::2] for chance in predict(words)])
            errors = sum(
                Levenshtein.distance(text.split(), _rescored(lines, predict, models["trigram"]))
                for text, lines in heard
            )
            print(f"{name}, {model}: perplexity {figure:.1f}, {errors} word errors", flush=True)


def _rescored(lines: list[tuple[str, float]], predict: Predict, trigram: Predict) -> list[str]:
    def score(line: tuple[str, float]) -> float:
        words = tuple(line[0].split())
        pairs = zip(predict(words), trigram(words), strict=True)
        gain = sum(math.log(new / old) for new, old in pairs if new and old)
        return math.log(line[1] + 1e-300) + _RESCORING_WEIGHT * gain

    return max(lines, key=score)[0].split()


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    corpus = os.environ.get("IVR_CORPUS")
    parser.add_argument("--corpus", type=Path, default=corpus, required=not corpus)
    options = parser.parse_args()
    for part in own_words, coffee, ordinary, richer_models:
        part(options.corpus)


if __name__ == "__main__":
    main()
