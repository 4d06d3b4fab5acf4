"""BiCapsHate's text cleaning."""

from hatezoo.preprocessing import Pipeline, steps
from hatezoo.preprocessing.pipeline import FIRST_STEPS


def cleaning_pipeline(*, keep_stop_words: bool = False, keep_hashtags: bool = False) -> Pipeline:
    """Reduce a post to lower-case ASCII words joined by single spaces.

    The defaults are the authors' cleaning, which drops hashtags whole and counts `no` and `not`
    as stop words. `keep_hashtags` splits hashtags into words instead.
    """
    return Pipeline(
        [
            *FIRST_STEPS,
            steps.split_hashtags if keep_hashtags else steps.drop_hashtags,
            steps.DropEmoticons(),
            steps.fold_to_ascii,
            steps.ExpandContractions(),
            steps.drop_digits,
            steps.drop_punctuation,
            steps.drop_symbols,
            steps.lowercase,
            steps.squeeze_elongations,
            steps.collapse_whitespace if keep_stop_words else steps.DropStopWords(),
        ]
    )
