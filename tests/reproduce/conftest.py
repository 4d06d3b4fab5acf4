import warnings

import pytest

from hatezoo.experiments.runner import in_this_process
from hatezoo.reports import plots


@pytest.fixture(scope="session")
def rendered():
    """The bytes of each kind of plot that a report has saved."""
    return {}


@pytest.fixture(scope="module", autouse=True)
def render_each_kind_of_plot_once(rendered):
    """Every figure is still built, and one is also rendered as PDF. Rendering is the slow part."""
    save_figure = plots.save_figure

    def save(figure, path):
        kind = "pdf" if path.suffix == ".pdf" else (path.parent.name, path.name.partition("-")[0])
        if kind not in rendered:
            save_figure(figure, path)
            rendered[kind] = path.read_bytes()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(rendered[kind])

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(plots, "save_figure", save)
        yield


@pytest.fixture(scope="session")
def eagerly():
    """Runs a job without tracing, which would take longer than its few steps of training."""
    import tensorflow as tf

    def execute(job, advance):
        tf.config.run_functions_eagerly(True)
        try:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Even though the")  # tf.data is still traced.
                return in_this_process(job, advance)
        finally:
            tf.config.run_functions_eagerly(False)

    return execute


@pytest.fixture
def sections():
    """Reads a report into a dict from each heading to the text under its first appearance."""

    def read(report):
        parts = [part.partition("\n") for part in report.read_text(encoding="utf-8").split("\n#")]
        return {heading.strip("# "): text.strip() for heading, _, text in reversed(parts)}

    return read
