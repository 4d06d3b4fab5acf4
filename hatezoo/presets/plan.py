"""How much of everything goes into the preset."""

from dataclasses import dataclass

from hatezoo.bicaps.tuned.config import TunedConfig
from hatezoo.presets.examples import CLASSES, CORPORA

_STUDENT = TunedConfig(
    num_classes=len(CLASSES),
    keep_mentions=False,
    min_count=5,
    subword_dim=128,
    vectors=None,
    train_embeddings=True,
    input_dropout=0.1,
    lstm_units=80,
    dropout=0.1,
)


@dataclass(frozen=True, kw_only=True)
class Plan:
    """The defaults are those of the preset that ships."""

    corpora: tuple[str, ...] = tuple(CORPORA)
    seed: int = 0
    teacher: str = "minilm"
    teacher_epochs: int = 1
    written_for_teacher: int = 10_000
    """Counterfactuals in each of the teacher's epochs."""
    written_for_student: int = 45_000
    mentions: int = 14_000
    """Of a group's places and customs. The teacher, like the corpora, takes many for hate."""
    variations: int = 120_000
    trust_in_labels: float = 0.4
    """How far a corpus's label moves the teacher's view of a post."""
    student: TunedConfig = _STUDENT
    student_epochs: int = 5
