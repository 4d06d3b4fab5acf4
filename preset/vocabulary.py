"""The student's word pieces and speller, and what the pretrained models know of each piece."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np
import py3langid
from scipy.special import logit
from sklearn.decomposition import PCA

from hatezoo.bicaps.tuned.pieces import CHARACTERS, INSIDE, PADDING, WordPieces
from hatezoo.bicaps.tuned.recipe import FORMATTING, TunedConfig, TunedFeaturizer
from hatezoo.bicaps.tuned.scripts import MultilingualSpeller, is_readable, unify_letters
from hatezoo.preprocessing import Pipeline, steps
from hatezoo.preprocessing.language import ENGLISH, english_dictionary
from hatezoo.preprocessing.vectors.stand_ins import MiniLM
from hatezoo.words import separate
from preset.examples import Example
from preset.labels import LANGUAGES
from preset.phrases import PHRASES, RUDE, ambiguous_words
from preset.plan import Plan
from preset.teaching import Teachers

_MARKUP = Pipeline(
    [*FORMATTING.steps[:2], steps.separate_scripts, *FORMATTING.steps[2:], steps.drop_placeholders]
)
_WORD_START = "▁"  # SentencePiece's mark.
_COMMON = 16  # The posts that a word must be in for a disguise to be read as it.
_FEWEST_MEETINGS, _OVER_CHANCE = 5, 20
_ENGLISH_DIM, _TABLE_DIM, _POOLED_DIM = 96, 128, 64


class Vocabulary:
    """The teacher's pieces for our languages, MiniLM's English ones, and the posts' own words.

    Attributes:
        featurizer: The student's.
        ambiguous: The words that are mostly in harmless posts.
    """

    def __init__(self, plan: Plan, examples: Sequence[Example], teachers: Teachers) -> None:
        self._teachers, self._seed = teachers, plan.seed
        self._rows = self._teachers_pieces(examples)
        listed = [one for lists in PHRASES.values() for kind in RUDE for one in lists[kind]]
        terms = [unify_letters(one) for one in listed if " " not in one]
        han = {word for word in [*self._rows, *terms] if is_readable(word) and _is_han(word)}

        chinese = [_MARKUP(one.text) for one in examples if one.language == "zh"]
        han |= collocations(map(MultilingualSpeller(vocabulary=han), chinese))
        first = MultilingualSpeller(vocabulary=han)
        cleaned = [first(_MARKUP(one.text)) for one in examples]
        counts, english = Counter[str](), Counter[str]()
        for example, post in zip(examples, cleaned, strict=True):
            (english if example.language == ENGLISH else counts).update(sorted(set(post.split())))
        words = [word for word, count in english.items() if count >= plan.student.min_count]
        words += [word for word, count in counts.items() if count >= plan.foreign_min_count]
        phrases = (one for lists in PHRASES.values() for some in lists.values() for one in some)
        words += [word for phrase in phrases for word in first(phrase).split()]

        letters = sorted({one for word in words if is_readable(word) for one in word})
        self._english = WordPieces(self._minilm[0])
        # Korean is often typed without its spaces, and an insult may end a compound.
        inner = [
            word for word, count in counts.items() if word >= "\uac00" and count >= _COMMON / 2
        ]
        inner += [word for word in terms if len(word) > 4 or word >= "\uac00"] + letters
        pieces = [PADDING, *CHARACTERS, *letters]
        pieces += [INSIDE + one for one in inner if is_readable(one) and not _is_han(one)]
        pieces += [*self._rows, *self._english.pieces, *filter(is_readable, words)]
        spelt = WordPieces(list(dict.fromkeys(pieces)))

        self.ambiguous = ambiguous_words(cleaned, [not one.may_be_harmless for one in examples])
        rude = {word for word in terms if word.isascii() and word.isalpha()} - self.ambiguous
        frequent = (word for word, count in (english + counts).most_common() if count >= _COMMON)
        common = [word for word in dict.fromkeys([*frequent, *terms]) if word in spelt.ids]
        known = spelt.ids.keys() | english_dictionary()
        speller = MultilingualSpeller(known, [*filter(is_readable, common)], spelt.ids.keys(), rude)
        length = plan.student.max_length
        featurizer = TunedFeaturizer(_MARKUP, speller, spelt, length, by_sentence=True)
        self.featurizer = without_typos(featurizer, rude)

    def features(self) -> np.ndarray:
        """A row for each piece: its pretrained embeddings, and both teachers' view of it alone."""
        pieces, teachers = self.featurizer.pieces.pieces, self._teachers
        table = teachers.main.checkpoint.weights(1)["embeddings"]
        spell = teachers.main.checkpoint.tokenizer.encode
        rows = (
            self._rows.get(piece) or spell(piece.removeprefix(INSIDE), add_special_tokens=False).ids
            for piece in pieces
        )
        embedded = np.array([table[ids].sum(axis=0) / max(len(ids), 1) ** 0.5 for ids in rows])
        words = [at for at, piece in enumerate(pieces) if is_readable(piece)]
        pooled = teachers.main.embed([pieces[at] for at in words])

        english = [at for at, piece in enumerate(pieces) if piece in self._english.ids]
        in_minilm = self._minilm[1][[self._english.ids[pieces[at]] for at in english]]
        whole = [at for at in english if pieces[at].isalpha()]
        toxicity = logit(np.clip(teachers.toxic_bert([pieces[at] for at in whole]), 1e-4, 0.9999))

        def block(rows: Iterable[int], values: np.ndarray, columns: int) -> np.ndarray:
            """Half whitened, so that the first components lead. Other pieces get zeros."""
            reduced = PCA(min(columns, *values.shape), random_state=self._seed).fit_transform(
                values
            )
            reduced /= np.sqrt(reduced.std(axis=0)) + 1e-9
            full = np.zeros((len(pieces), reduced.shape[1]), np.float32)
            full[list(rows)] = reduced / reduced.std()
            return full

        return np.hstack(
            [
                block(range(len(pieces)), embedded, _TABLE_DIM),
                block(words, pooled, _POOLED_DIM),
                block(english, in_minilm, _ENGLISH_DIM),
                block(whole, toxicity, toxicity.shape[1]),
            ]
        )

    @cached_property
    def _minilm(self) -> tuple[list[str], np.ndarray]:
        return english_pieces()

    def _teachers_pieces(self, examples: Sequence[Example]) -> dict[str, list[int]]:
        """The teacher's row for each piece that it shares with the student, in BERT's notation.

        Many pieces are of other languages in the same scripts. Those stay that a post has, or that
        are words and look like one of our languages'.
        """
        checkpoint = self._teachers.main.checkpoint
        texts = [one.text.lower() for one in examples]
        used = {at for one in checkpoint.tokenizer.encode_batch_fast(texts) for at in one.ids}
        rows: dict[str, list[int]] = {}
        for at, piece in enumerate(checkpoint.pieces):
            word = unify_letters(piece.removeprefix(_WORD_START))
            starts = piece.startswith(_WORD_START) or _is_han(word)
            if is_readable(word) and (
                at in used
                or _is_han(word)
                or (starts and py3langid.classify(f" {word} ")[0] in LANGUAGES[1:])
            ):
                rows.setdefault(word if starts else INSIDE + word, [at])
        return rows


def without_typos(featurizer: TunedFeaturizer, rude: set[str]) -> TunedFeaturizer:
    """Unlist each rude word that is a commoner one with two letters swapped, to correct it."""
    ranks = featurizer.speller.ranks
    typos = {
        word
        for word in (rude & ranks.keys()) - english_dictionary()
        for at in range(1, len(word))
        if len(word) > 4
        and (meant := word[: at - 1] + word[at] + word[at - 1] + word[at + 1 :]) in rude
        and ranks.get(meant, len(ranks)) < ranks[word]
    }
    state = featurizer.state()
    for name in ("pieces", "common", "rude"):
        state[name] = [word for word in state[name] if word not in typos]
    return TunedFeaturizer.from_state(TunedConfig(max_length=featurizer.length), state)


def collocations(posts: Iterable[str]) -> set[str]:
    """The Chinese words that the teacher lacks: tokens that meet far more than by chance."""
    singles, pairs = Counter[str](), Counter[tuple[str, str]]()
    for tokens in map(str.split, posts):
        singles.update(tokens)
        pairs.update(pairwise(tokens))
    total = singles.total()
    return {
        one + other
        for (one, other), count in pairs.items()
        if count >= max(_FEWEST_MEETINGS, _OVER_CHANCE * singles[one] * singles[other] / total)
        and len(one + other) <= 3
        and is_readable(one + other)
        and _is_han(one)
    }


def english_pieces() -> tuple[list[str], np.ndarray]:
    """The English MiniLM's pieces, the most frequent first, and their embeddings."""
    return MiniLM.fetch(_ENGLISH_DIM).ascii_pieces()


def _is_han(word: str) -> bool:
    return " " in separate(word + word)
