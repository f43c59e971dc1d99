"""Candidates to an answer: confidence, word times, and whether the caller has finished."""

from itertools import compress

from ivr.grammar.answer import Answer, Completeness, Hypothesis, TimedWord
from ivr.grammar.automaton import ANY_WORD
from ivr.grammar.expression import Said
from ivr.models.acoustic import FRAME_S
from ivr.recognizer.candidates import Candidate, Candidates
from ivr.recognizer.confidence import Fit, shares, something_else
from ivr.recognizer.search import Searcher, Sentence
from ivr.recognizer.speech import Speech

NBEST = 5


class Ranking:
    def __init__(self, searcher: Searcher, speech: Speech, free: Sentence) -> None:
        self._searcher = searcher
        self._speech = speech
        self._free = free

    def answer(self, candidates: Candidates) -> Answer:
        found, free = candidates.found, self._free
        scores = [candidate.score for candidate in found]
        # Weights choose between sentences. They do not make one less likely to have been said.
        unweighted = [candidate.score + candidate.cost for candidate in found]
        rival = something_else(unweighted, self._fit(found[0].sentence if found else free))
        rival -= found[0].cost if found else 0
        if not free.words:  # the likeliest thing is that nothing was said
            rival = max(rival, free.score)
        confidences = shares(scores, max(rival, candidates.refused, candidates.unfinished))
        nbest = tuple(
            Hypothesis(
                candidate.grammar,
                candidate.said.value,
                " ".join(candidate.sentence.words),
                confidence,
                self._slot_confidence(candidate, found, confidences),
                words=self._timed(candidate.sentence),
            )
            for candidate, confidence in zip(found[:NBEST], confidences, strict=False)
        )
        last_word_s = self._timed(free)[-1].end_s if free.words else 0.0
        quiet_s = max(self._speech.total_s - last_word_s, 0.0)
        return Answer(" ".join(free.words), nbest, self._completeness(candidates), quiet_s=quiet_s)

    def _completeness(self, candidates: Candidates) -> Completeness:
        best = next(iter(candidates.found), None)
        outside = something_else([], self._fit(self._free))
        if candidates.unfinished > max(
            outside, candidates.refused, best.score if best else outside
        ):
            return Completeness.INCOMPLETE
        if best and best.sentence.words in candidates.begun:
            return Completeness.EXTENDABLE
        if best and best.grammar.spoken.is_final(
            best.sentence.words[best.answer.start : best.answer.end]
        ):
            return Completeness.FINAL
        return Completeness.EXTENDABLE

    def _fit(
        self, sentence: Sentence, words: slice = slice(None), frames: slice = slice(None)
    ) -> Fit:
        said = tuple(word for word in sentence.words[words] if word != ANY_WORD)
        skipped = float(sentence.skipped[frames].sum())
        return Fit(said, self._searcher.token_count(said), skipped)

    def _timed(self, sentence: Sentence) -> tuple[TimedWord, ...]:
        return tuple(
            TimedWord(word, *(round(max(self._speech.start_s + f * FRAME_S, 0.0), 2) for f in span))
            for word, span in zip(sentence.words, sentence.spans, strict=True)
        )

    def _slot_confidence(
        self, candidate: Candidate, found: list[Candidate], confidences: list[float]
    ) -> dict[str, float]:
        """One slot may be clear though another is not, so each is judged on its own words too."""
        value, result = candidate.said.value, {}
        among_values = shares([other.score for other in found])
        for slot in candidate.answer.parts if isinstance(value, dict) else ():
            if slot.name in value and slot.end > slot.start:
                agree = [
                    isinstance(other.said.value, dict)
                    and other.said.value.get(slot.name) == value[slot.name]
                    for other in found
                ]
                alone = sum(compress(among_values, agree)) * self._clarity(candidate.sentence, slot)
                result[slot.name] = min(max(alone, sum(compress(confidences, agree))), 1.0)
        return result

    def _clarity(self, sentence: Sentence, slot: Said) -> float:
        """A slot's frames reach to its neighbours, so a "not" before it counts against it."""
        first = sentence.spans[slot.start - 1][1] if slot.start else 0
        last = sentence.spans[slot.end][0] if slot.end < len(sentence.spans) else None
        score = float(sentence.frame_scores[first:last].sum())
        fit = self._fit(sentence, slice(slot.start, slot.end), slice(first, last))
        return shares([score], something_else([score], fit))[0]
