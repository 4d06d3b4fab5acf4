"""Times one detector, for `preset.py`: a line of posts in JSON in, a line with the seconds out.

Its argument is a folder that holds a `hatezoo/`, or else `alt-profanity-check`.
"""

import json
import sys
import time
from collections.abc import Callable
from typing import Any


def loaded(source: str) -> Callable[[list[str]], Any]:
    """The detector as a function. The preset is loaded anew, so that its caches are empty."""
    if source == "alt-profanity-check":
        from profanity_check import predict_prob

        return predict_prob
    from hatezoo.storage.saved import load_scorer

    # The attributes are computed by this call too.
    return load_scorer("default").probabilities


if __name__ == "__main__":
    sys.path.insert(0, sys.argv[1])
    for line in sys.stdin:
        posts, score = json.loads(line), loaded(sys.argv[1])
        score(["An accent, as in café, loads the last of the libraries."])
        started = time.perf_counter()
        score(posts)
        print(json.dumps([time.perf_counter() - started]), flush=True)
