"""The manual's examples run as they are written, and its links and names lead somewhere."""

import csv
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from importlib import import_module
from pathlib import Path

import pytest
import typer

from hatezoo.cli.commands import app
from hatezoo.data import load_corpus
from scripts.examples import find_examples, run_example
from scripts.update_docs import pages

pytestmark = pytest.mark.usefixtures("unoptimised_graphs")

ROOT = Path(__file__).parents[1]
SERVICE = "http://127.0.0.1:8000"
each_page = pytest.mark.parametrize("page", pages(ROOT), ids=lambda path: path.name)


@pytest.fixture
def users_files(tmp_path, monkeypatch):
    """The working folder has the files that the examples name, made from the sample."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("HATEZOO_DATA", raising=False)
    monkeypatch.delenv("HATEZOO_API_KEY", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    sample = load_corpus("sample")
    verdicts = ["ok" if label == "neither" else "removed" for label in sample.labels]
    labelled = list(zip(sample.texts, verdicts, strict=True))
    comments = list(enumerate(sample.texts[:30]))
    files = {
        "moderated.csv": [("text", "label"), *labelled[::4]],
        "held-out.csv": [("text", "label"), *labelled[1::2]],
        "comments.csv": [("id", "text"), *comments],
        "posts/monday.csv": [("id", "text"), *comments],
        "no-header.csv": comments,
    }
    Path("posts").mkdir()
    for name, rows in files.items():
        with Path(name).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(rows)


@contextmanager
def serving(arguments):
    """The address of `hatezoo serve`, on a free port."""
    command = [sys.executable, "-m", "hatezoo", *arguments, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            greetings = (re.search(r"Serving on (http://[\d.:]*\d)", one) for one in process.stderr)
            yield next(filter(None, greetings))[1]
        finally:
            process.terminate()


@each_page
@pytest.mark.filterwarnings("ignore::hatezoo.errors.HatezooWarning")
def test_the_examples_run(page, users_files):
    variables, address = {}, "the service was not started"
    with ExitStack() as stack:
        for example in find_examples(page.read_text("utf-8")):
            if example.not_run:
                continue
            example = example._replace(code=example.code.replace(SERVICE, address))
            match example.commands():
                case [["hatezoo", "serve", *options]]:
                    address = stack.enter_context(serving(["serve", *options]))
                case [["curl", *options]]:
                    if shutil.which("curl"):
                        subprocess.run(["curl", "--fail", "--silent", *options], check=True)
                case _:
                    run_example(example, variables)


@each_page
def test_the_examples_that_are_not_run_have_real_options_and_targets(page):
    commands = typer.main.get_command(app).commands
    targets = re.findall(r"^([a-z-]+):", (ROOT / "Makefile").read_text("utf-8"), re.MULTILINE)
    text = page.read_text("utf-8")
    assert set(re.findall(r"(?:`|^)make ([a-z-]+)(?:`|$| +[#A-Z])", text, re.M)) <= set(targets)
    for example in filter(lambda one: one.not_run, find_examples(text)):
        if example.language == "python":
            compile(example.code, page.name, "exec")
        for program, *words in example.commands():
            if program == "hatezoo":
                commands[words[0]].make_context(words[0], words[1:])


def without_code(path):
    return re.sub(r"^```.*?^```", "", path.read_text("utf-8"), flags=re.MULTILINE | re.DOTALL)


def anchors(path):
    """The anchors that GitHub gives a page's headings."""
    headings = re.findall(r"^#+ (.+)", without_code(path), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings}


def test_every_link_leads_to_a_file_and_a_heading():
    broken = []
    for page in {*pages(ROOT), *ROOT.glob("datasets/*.md"), *ROOT.glob("results/*.md")}:
        prose = re.sub(r"`[^`\n]*`", "", without_code(page))
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert not broken


def test_code_and_notebooks_mention_only_pages_that_exist():
    broken = []
    for pattern in ("hatezoo/**/*.py", "benchmarks/*.py", "scripts/*.*", "notebooks/*.ipynb"):
        for source in ROOT.glob(pattern):
            for path, anchor in re.findall(
                r"(docs/[\w-]+\.md)#?([\w-]*)", source.read_text("utf-8")
            ):
                if not (ROOT / path).exists() or (anchor and anchor not in anchors(ROOT / path)):
                    broken.append(f"{source.name}: {path}#{anchor}")
    assert not broken


def test_the_readme_links_to_every_page():
    linked = set(re.findall(r"\(docs/([\w-]+\.md)", (ROOT / "README.md").read_text("utf-8")))
    assert linked == {page.name for page in ROOT.glob("docs/*.md")}


def test_the_architecture_lists_every_package_and_real_public_names():
    page = (ROOT / "docs" / "architecture.md").read_text("utf-8")
    layout, public = page.split("## The public interface")
    first_cells = " ".join(re.findall(r"^\| (`.*?) \|", layout, re.MULTILINE))
    sources = [*ROOT.glob("hatezoo/[a-z]*.py"), *ROOT.glob("hatezoo/*/__init__.py")]
    packages = {path.relative_to(ROOT / "hatezoo").parts[0].removesuffix(".py") for path in sources}
    assert set(re.findall(r"`(\w+)/?`", first_cells)) == packages

    rows = dict(re.findall(r"^\| `(hatezoo[\w.]*)` \| (.*) \|$", public, re.MULTILINE))
    assert "hatezoo" in rows
    for name, cell in rows.items():
        module, listed = import_module(name), re.findall(r"`(\w+)`", cell)
        assert [one for one in listed if not hasattr(module, one)] == []
        if name.count(".") < 2 and hasattr(module, "__all__"):
            assert set(listed) == set(module.__all__)
