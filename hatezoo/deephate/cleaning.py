"""DeepHate's text cleaning, which the paper leaves to its released code."""

from hatezoo.preprocessing import Pipeline, steps


def cleaning_pipeline() -> Pipeline:
    """Reduce a post to lower-case words, numbers and emoji, joined by single spaces.

    The released code also deletes the letters `rt` and `via` inside words. We do not.
    """
    return Pipeline(
        [
            steps.fix_mojibake,
            steps.unescape_html,
            steps.drop_urls,
            steps.drop_retweet_marks,
            steps.drop_mentions,
            steps.drop_placeholders,
            steps.drop_hashtags,
            steps.delete_punctuation,
            steps.lowercase,
            steps.drop_single_letters,
        ]
    )
