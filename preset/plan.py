"""How much of everything goes into the preset."""

from dataclasses import dataclass, field

from hatezoo.bicaps.tuned.recipe import TunedConfig
from hatezoo.preprocessing.language import MIXED
from preset.labels import ATTRIBUTES, CLASSES, LABEL_MAPS

# The teachers are slow, so each sees a sample of each corpus.
_TOXIC_BERT_POSTS = {
    "cad": 8_000,
    "gab-hate-corpus": 8_000,
    "measuring-hate-speech": 8_000,
    "goemotions": 12_000,
    "civil-comments": 6_000,
    "edos": 4_000,
    "hatexplain": 3_000,
    "toxic-spans": 2_000,
    "convabuse": 2_000,
    "context-toxicity": 2_000,
    "dynahate": 3_000,
    "davidson": 2_000,
}
_TEACHER_POSTS = {
    "wikipedia-toxic": 7_000,
    "civil-comments": 5_000,
    "toxic-spans": 1_500,
    "cad": 4_500,
    "gab-hate-corpus": 3_500,
    "edos": 2_000,
    "convabuse": 1_000,
    "hatexplain": 1_500,
    "davidson": 1_000,
    "dynahate": 3_000,
    "dynahate-extra": 2_000,
    "measuring-hate-speech": 4_500,
    "hatemoji-build": 1_000,
    "goemotions": 3_000,
    "told-br": 5_000,
    "mlma-fr": 1_200,
    "mlma-ar": 1_000,
    "ftr": 1_000,
    "germeval2018": 2_500,
    "gahd": 2_000,
    "pejorativity": 700,
    "imsypp-nl": 1_700,
    "l-hsab": 2_500,
    "thar": 1_500,
    "uli-hi": 2_500,
    "cold": 3_000,
    "swsr": 800,
    "beep": 2_000,
    "k-mhas": 4_500,
    "offenseval-tr": 5_500,
    "gold-toxicity-es": 1_000,
    "ru-paradetox": 3_000,
}
_TEACHER_COMMENTS = {
    **{"en": 6_000, "en-chat": 1_300, "en-more": 1_500, "es": 2_200, "it": 2_200, "nl": 1_800},
    **{"fr": 1_600, "pt": 800, "de": 700, "tr": 700, "ru": 1_100, "ar": 1_000},
    **{"hi": 1_100, "hi-latn": 1_200, "zh": 1_100, "ko": 1_100},
}
_STUDENT = TunedConfig(
    num_classes=len(CLASSES),
    num_attributes=len(ATTRIBUTES),
    language=MIXED,
    keep_mentions=False,
    min_count=6,
    embedding_dim=48,
    vectors=None,
    train_embeddings=True,
    input_dropout=0.1,
    lstm_units=48,
    num_capsules=4,
    routings=1,
    dropout=0.1,
)


@dataclass(frozen=True, kw_only=True)
class Plan:
    """The defaults are those of the preset that ships."""

    corpora: tuple[str, ...] = tuple(LABEL_MAPS)
    translations: tuple[str, ...] = ("xed", "tatoeba")
    seed: int = 0

    toxic_bert: str = "toxic-bert"
    toxic_bert_posts: dict[str, int] = field(default_factory=_TOXIC_BERT_POSTS.copy)
    teacher: str = "multilingual-minilm"
    teacher_posts: dict[str, int] = field(default_factory=_TEACHER_POSTS.copy)
    """The most posts of each corpus that the teacher trains on."""
    sample_characters: int = 140
    """The longest post in either sample."""
    teacher_comments: dict[str, int] = field(default_factory=_TEACHER_COMMENTS.copy)
    """How many comments of each file it trains on."""
    teacher_counterfactuals: int = 2_500
    teacher_characters: int = 160
    """The teacher labels the corpora's posts up to this length. The rest keep their labels."""

    counterfactuals: int = 20_000
    variations: int = 30_000
    """Changed copies of the corpora's posts."""
    comment_variations: int = 30_000
    comment_repeats: float = 2
    """How many times each of the student's epochs holds a model-written comment."""
    english_repeats: float = 5
    trust_in_labels: float = 0.6
    """The share of a post's loss that is from its corpus's label. The rest is the teacher's."""
    student: TunedConfig = _STUDENT
    foreign_min_count: int = 3
    """The posts that a word of another language than English needs to become a piece."""
    student_epochs: int = 6
    threshold_corpora: tuple[str, ...] = ("fox-news", "kaggle", "waseem")
    """No stage trains on these, since a model raises fewer alarms in a community that is new."""
    threshold_posts: int = 800
    false_alarms: float = 0.1
    """The share of their harmless posts that is flagged. They call all but hate harmless."""
