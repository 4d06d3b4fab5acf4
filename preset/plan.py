"""How much of everything goes into the preset."""

from dataclasses import dataclass, field

from hatezoo.bicaps.tuned.recipe import TunedConfig
from preset.labels import ATTRIBUTES, CLASSES, LABEL_MAPS

LEFT_OUT = "fox-news"
"""A corpus that no stage trains on, so that a recipe can be judged on posts from elsewhere."""

# The teacher trains on 20 to 60 posts a second on one core, so it sees a sample of each corpus.
_TEACHER_POSTS = {
    "wikipedia-toxic": 21_000,
    "civil-comments": 16_000,
    "toxic-spans": 4_000,
    "cad": 8_000,
    "gab-hate-corpus": 7_000,
    "edos": 6_000,
    "convabuse": 2_000,
    "hatexplain": 5_000,
    "davidson": 3_000,
    "dynahate": 13_000,
    "dynahate-extra": 10_000,
    "measuring-hate-speech": 12_000,
    "hatemoji-build": 4_500,
}
_STUDENT = TunedConfig(
    num_classes=len(CLASSES),
    num_attributes=len(ATTRIBUTES),
    keep_mentions=False,
    min_count=8,
    subword_dim=128,
    vectors=None,
    train_embeddings=True,
    input_dropout=0.1,
    lstm_units=40,
    dropout=0.1,
)


@dataclass(frozen=True, kw_only=True)
class Plan:
    """The defaults are those of the preset that ships."""

    corpora: tuple[str, ...] = tuple(name for name in LABEL_MAPS if name != LEFT_OUT)
    seed: int = 0

    teacher: str = "minilm"
    teacher_posts: dict[str, int] = field(default_factory=_TEACHER_POSTS.copy)
    """The most posts of each corpus that the teacher trains on."""
    teacher_counterfactuals: int = 7_000
    teacher_characters: int = 200
    """The teacher labels the corpora's posts up to this length. The rest keep their labels."""

    counterfactuals: int = 28_000
    variations: int = 72_000
    """Changed copies of the corpora's posts."""
    comment_variations: int = 48_000
    comment_repeats: int = 4
    """How many times each of the student's epochs holds a model-written comment."""
    trust_in_labels: float = 0.4
    """The share of a post's loss that is from its corpus's label. The rest is the teacher's."""
    student: TunedConfig = _STUDENT
    student_epochs: int = 6
    embedding_dim: int = 40
    """The width that the student's embeddings are reduced to after training."""
    false_alarms: float = 0.05
    """The share of harmless validation posts that the default threshold flags."""
