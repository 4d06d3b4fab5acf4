import json

import pytest

from hatezoo.deephate.recipe import cleaning_pipeline
from hatezoo.preprocessing import Pipeline

EXAMPLES = {
    "RT @ann: Look at THIS http://t.co/x #Monday": "look at this",
    "I don't want a well-done st*ak!": "dont want welldone stak",
    "4 cats &amp; 10 dogs &#128514;": "4 cats 10 dogs 😂",
    "smart aviation party": "smart aviation party",
    "the cafÃ©’s\n<user> open": "the cafés open",
    "@user http://x.co": "",
}


@pytest.mark.parametrize(("text", "expected"), EXAMPLES.items())
def test_cleaning_before_and_after_saving(text, expected):
    pipeline = cleaning_pipeline()
    restored = Pipeline.from_config(json.loads(json.dumps(pipeline.to_config())))
    assert pipeline(text) == restored(text) == expected
