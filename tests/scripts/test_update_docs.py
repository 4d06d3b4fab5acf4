import pandas as pd
import pytest

from benchmarks import learning_curves
from hatezoo.errors import HatezooError
from hatezoo.experiments.jobs import Job, Outcome, Store
from scripts.readme_tables import preset_speed, preset_table
from scripts.update_docs import is_current, main, regenerated

OUTPUT = "<!-- generated: output -->\n{}<!-- end -->\n"


def test_only_the_text_between_markers_changes():
    example = "```\n<!-- generated: example -->\n```\n"
    page = f"{example}<!-- generated: t -->\nold\n<!-- end -->\nafter\n"
    fresh = regenerated(page, {"t": r"| \1 |"})
    assert fresh == f"{example}<!-- generated: t -->\n\n| \\1 |\n\n<!-- end -->\nafter\n"
    assert regenerated(fresh, {"t": r"| \1 |"}) == fresh


@pytest.mark.parametrize(
    ("page", "message"),
    [
        ("<!-- generated: t -->\nprose", "no end"),
        ("<!-- generated: t -->\nprose\n<!-- generated: t -->\n<!-- end -->", "no end"),
        ("<!-- generated: other -->\n<!-- end -->", "Unknown table 'other'"),
        (OUTPUT.format(""), "no example"),
        ("```sh\nhatezoo predict --nonsense\n```\n" + OUTPUT.format(""), "failed"),
    ],
)
def test_a_faulty_marker_is_refused(page, message):
    with pytest.raises(HatezooError, match=message):
        regenerated(page, {"t": "table"})


def test_an_output_is_what_the_last_example_prints():
    examples = "```python\nprint('first')\n```\n```python\nprint(6 * 7)\n```\n"
    fresh = regenerated(examples + OUTPUT.format("old\n"), {})
    assert fresh == examples + OUTPUT.format("\n```text\n42\n```\n\n")
    assert regenerated(fresh, {}) == fresh


@pytest.mark.parametrize(
    ("output", "prose", "expected"),
    [
        ("hate 0.502", "0.250", True),
        ("hate 0.521", "0.250", False),
        ("neither 0.501", "0.250", False),
        ("hate 0.501 0.300", "0.250", False),
        ("hate 0.501", "0.251", False),
    ],
)
def test_only_the_last_digits_of_an_output_may_differ(output, prose, expected):
    page = OUTPUT.format("hate 0.501") + "0.250"
    assert is_current(page, OUTPUT.format(output) + prose) is expected


def test_check_fails_until_the_pages_are_updated(tmp_path):
    page = "<!-- generated: readme-papers -->\n<!-- end -->\n"
    readme, root = tmp_path / "README.md", ["--root", str(tmp_path)]
    readme.write_text(page)
    columns = {"dataset": "DS-1", "corpus": "davidson", "task": "balanced", "paper_f1": 0.9}
    columns |= {"protocol": "full", "variant": "original", "seed": 42}
    for at, (more, f1) in enumerate([({}, 0.5), ({"system": "bicaps"}, 0.7), ({"system": "x"}, 0)]):
        job = Job(name=f"job {at}", setup="one", columns=columns | more, settings={}, work=print)
        scores = {"train_mean_f1": f1 + 0.3, "heldout_f1": 0.7 * bool(f1), "floor_f1": 0.25}
        details = {"confusion": [[140, 60], [60, 140]]}
        Store(tmp_path / "results", "bicapshate").save(job, Outcome(scores, details))

    assert main([*root, "--check"]) == 1
    assert readme.read_text() == page
    assert main(root) == 0
    # By the delta method, that matrix's F has a standard error of 0.026.
    assert "Davidson, balanced | 0.900 | 0.900 | 0.700 (0.65 to 0.75) | 0.250" in squeezed(
        readme.read_text()
    )
    assert main([*root, "--check"]) == 0


def test_only_the_named_pages_are_updated(tmp_path):
    page, root = "<!-- generated: edos -->\n<!-- end -->\n", ["--root", str(tmp_path)]
    (tmp_path / "docs").mkdir()
    for name in ("README.md", "docs/one.md"):
        (tmp_path / name).write_text(page)
    assert main([*root, "docs/one.md"]) == 0
    assert "Not recorded." in (tmp_path / "docs" / "one.md").read_text()
    assert (tmp_path / "README.md").read_text() == page
    with pytest.raises(SystemExit, match="2"):
        main([*root, "docs/other.md"])


def test_the_presets_table_says_what_was_not_run():
    surge = {"surge-toxicity": {"attributes": {"toxicity": {"auc": 0.75}}}}
    sections = {"attributes": {"corpora": surge}, "hatecheck": {"auc": 0.5}}
    models = {"a": {"model": {"name": "ours"}, "sections": sections}}
    table = preset_table({"models": models})
    assert "| ours | 0.750 | not run | 0.500 |" in squeezed(table)


def test_the_presets_speed_is_the_median_on_tweets():
    rates = {"preset": [1000, 2000, 9000], "alt-profanity-check": [4000, 8000, 9000]}
    rows = [{"kind": "long comments", "rates": {"preset": [1]}}, {"kind": "tweets", "rates": rates}]
    speed = preset_speed({"hardware": "an abacus", "rows": rows})
    assert "2,000 tweets a second, 0.25× the speed of alt-profanity-check" in speed


def test_learning_curves_average_the_corpora_within_each_draw():
    aucs = {("kaggle", 0): 0.4, ("trac", 0): 0.6, ("kaggle", 1): 0.5, ("trac", 1): 0.9}
    runs = [
        {"train_size": 100, "model": model, "corpus": corpus, "seed": seed, "auc": auc + lead}
        for model, lead in {"tfidf": 0, "default": 0.05, "from:default": 0.1}.items()
        for (corpus, seed), auc in aucs.items()
    ]
    table = squeezed(learning_curves.table(pd.DataFrame(runs)))
    assert "| 100 | 0.700 ± 0.141 | 0.650 ± 0.141 | 0.600 ± 0.141 |" in table


def squeezed(text):
    return " ".join(text.split())
