"""The questions about the embedding table. Their keys allow for all the recorded seeds."""

from statistics import fmean

from nnlm_lab.language import N_, _
from nnlm_lab.quiz.experiment_log import ExperimentLog, Geometry, Pair, noise
from nnlm_lab.quiz.kinds import Choice, Miss, Option, Question, unreadable
from nnlm_lab.quiz.typed import plain


class NearestWord:
    """Which word ends nearest to the probe?"""

    def key(self, record: ExperimentLog) -> list[str]:
        tables = [geometry.neighbours for geometry in record.geometries]
        winners = [next(iter(neighbours)) for neighbours in tables]

        def within_noise(word: str) -> bool:
            # Distances grow and shrink together from seed to seed, so it is the lead that is compared.
            leads = [t.get(word, max(t.values())) - min(t.values()) for t in tables]
            return fmean(leads) <= max(leads) - min(leads)

        return list(dict.fromkeys([*winners, *filter(within_noise, tables[0])]))

    def judge(self, text: str, record: ExperimentLog) -> Miss | str:
        geometry, key = record.geometries[0], self.key(record)
        spellings = {text, text.strip("\"'“”‘「」 ")}
        advice = _("Look at the recorded neighbours: the nearest word has the shortest bar.")
        if spellings & {plain(word) for word in key}:
            return self._explain(geometry, key)
        if plain(geometry.probe) in spellings:
            return Miss(_("a word does not count as its own neighbour."), advice, "itself")
        if spellings & {plain(word) for word in geometry.neighbours}:
            return Miss(_("that word is near, but another is nearer."), advice)
        if len(text.split()) > 1:
            return unreadable(_("Return one word, in quotes."))
        return Miss(_('that is not among the words nearest to "{word}".', word=geometry.probe), advice)

    @staticmethod
    def _explain(geometry: Geometry, key: list[str]) -> str:
        nearest = ", ".join(f'"{word}" ({far:g})' for word, far in list(geometry.neighbours.items())[:3])
        lines = [
            _('Nearest to "{word}" are {nearest}.', word=geometry.probe, nearest=nearest),
            _("Two common words are typically {distance:g} apart.", distance=geometry.typical_distance),
            _(
                "Nobody told the network what any word means. It saw only ids, and was trained only to guess "
                "the next."
            ),
        ]
        if len(key) > 1:
            lines.append(
                _(
                    "These are within run-to-run noise of first place, so each counts: {words}",
                    words=" ".join(key),
                )
            )
        return "\n".join(lines)


def hardly_moved(geometry: Geometry) -> float:
    """A move below this is small: half that of a common word or, at least, the starting cloud's width."""
    return max(geometry.typical_move / 2, geometry.rare.start_distance)


def _history(pair: Pair, geometry: Geometry, otherwise: str) -> str:
    if max(pair.moved) < hardly_moved(geometry):
        return "unmoved"
    return "apart" if pair.distance >= geometry.typical_distance else otherwise


def _rare_histories(record: ExperimentLog) -> list[str]:
    return [_history(geometry.rare, geometry, "together") for geometry in record.geometries]


def _twin_histories(record: ExperimentLog) -> list[str]:
    likeness = record.geometries[0].twins_likeness
    reason = max("followers", "adjacent", key=likeness.__getitem__)
    return [_history(geometry.twins, geometry, reason) for geometry in record.geometries]


def _best_measures(record: ExperimentLog) -> list[str]:
    seeds = [geometry.neighbour_likeness for geometry in record.geometries]
    spread, scores = noise([seed[name] for seed in seeds] for name in seeds[0]), seeds[0]
    ranked = sorted(scores, key=scores.__getitem__, reverse=True)
    return [name for name in ranked if scores[name] >= scores[ranked[0]] - spread]


def pair_facts(geometry: Geometry, *pairs: Pair) -> str:
    lines = [
        _(
            '"{first}" and "{second}" started {start:g} apart, moved {one:g} and {other:g}, '
            "and ended {end:g} apart.",
            first=pair.words[0],
            second=pair.words[1],
            start=pair.start_distance,
            one=pair.moved[0],
            other=pair.moved[1],
            end=pair.distance,
        )
        for pair in pairs
    ]
    typical = _(
        "Common words typically moved {move:g} and ended {end:g} apart.",
        move=geometry.typical_move,
        end=geometry.typical_distance,
    )
    return "\n".join([*lines, typical])


def _nearness_facts(record: ExperimentLog) -> str:
    likeness = record.geometries[0].neighbour_likeness
    scores = ", ".join(f"{name} {share:.0%}" for name, share in likeness.items())
    return _(
        "Nearest neighbours score: {scores}. A table that had learned nothing would score about 50%.",
        scores=scores,
    )


_UNMOVED = Option(
    N_('if that were so, both words would lie in the plot\'s band of "hardly moved".'),
    N_(
        "All words start in one small cloud around zero, and a word's row gets a gradient only when the "
        "word is in a context. Words that get little stay near the cloud, and so near each other, whatever "
        "they mean. A short distance tells you something only about words that have moved."
    ),
)
_APART = Option(
    N_(
        "if that were so, they would have moved, and ended at least as far apart as common words typically "
        "do."
    ),
    N_("Training has moved them, but has not found that one can replace the other."),
)
_ADJACENT = N_(
    "Nothing in the network rewards standing side by side as such. But words that often do so share their "
    "contexts, and with them their targets and much of their gradients."
)
_HIGHEST = N_("if that were so, its bar in the right panel would be the longest.")

WORD_QUESTIONS: dict[str, Question] = {
    "quiz_nearest_word": NearestWord(),
    "quiz_rare_words": Choice(
        {
            "together": Option(
                N_(
                    'if that were so, they would have left the band of "hardly moved", and still ended close.'
                ),
                N_(
                    "Here even the rarest words are seen often enough to be trained, and they went the "
                    "same way."
                ),
            ),
            "unmoved": _UNMOVED,
            "apart": _APART,
        },
        _rare_histories,
        lambda record: pair_facts(record.geometries[0], record.geometries[0].rare),
        advice=N_("Find the two in the plot, and read the distances under it."),
    ),
    "quiz_common_words": Choice(
        {
            "adjacent": Option(
                N_(
                    'if that were so, they would have moved and ended close, and "adjacent" would score more.'
                ),
                _ADJACENT,
            ),
            "followers": Option(
                N_(
                    'if that were so, they would have moved and ended close, and "followers" would score '
                    "more."
                ),
                N_(
                    "A word's row has one job, to help predict what comes next. Two words that need the "
                    "same predictions get much the same gradients, and so they travel together. Whatever "
                    "else tells them apart, the network has little reason to care."
                ),
            ),
            "unmoved": _UNMOVED,
            "apart": _APART,
        },
        _twin_histories,
        lambda record: pair_facts(record.geometries[0], record.geometries[0].twins),
        advice=N_(
            "First see whether the two moved, and whether they ended close. Then look at the left panel."
        ),
    ),
    "quiz_nearness": Choice(
        {
            "adjacent": Option(_HIGHEST, _ADJACENT),
            "followers": Option(
                _HIGHEST,
                N_(
                    "Training draws together words that could replace each other, which opposites often "
                    "can. That is the point of an embedding: what the network learns about one word also "
                    "applies to its neighbours, even in contexts that it has never seen."
                ),
            ),
            "frequency": Option(
                _HIGHEST,
                N_(
                    "How far a word moves depends on how often it is seen. Early in training, or with little "
                    "data, that can count for more than how the word is used."
                ),
            ),
            "spelling": Option(
                _HIGHEST,
                N_(
                    "The network never sees a spelling, so this is chance, or else words that are spelled "
                    "alike are also used alike in this text."
                ),
            ),
        },
        _best_measures,
        _nearness_facts,
        advice=N_("Ask yourself what the network is trained to do, and then compare the four bars."),
    ),
}
