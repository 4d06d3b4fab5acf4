"""The labelled corpora, by name."""

import csv
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from hatezoo.data import catalogue, readers
from hatezoo.data.cache import RemoteFile, cache_dir, fetch, find_local, find_supplied
from hatezoo.errors import HatezooError, UnavailableError, unknown_choice
from hatezoo.files import PathLike, user_path


@dataclass(frozen=True)
class Corpus:
    """Posts as they were published: not cleaned, balanced or freed of repeats.

    Attributes:
        name: The name that `load_corpus` knows it by.
        texts: The posts.
        labels: Each post's class.
        splits: Each post's official split or fold, or `None` where the authors give none.
    """

    name: str
    texts: list[str] = field(repr=False)
    labels: list[str] = field(repr=False)
    splits: list[str] | None = field(default=None, repr=False)


@dataclass(frozen=True)
class CorpusInfo:
    """What is known of a corpus without reading it.

    Attributes:
        size: The number of posts that `load_corpus` gives. A user's own copy may differ.
        benign: The one of `classes` that is harmless.
        files: What is downloaded for it.
        locate: Finds the file of a corpus that is never downloaded.
    """

    title: str
    size: int
    classes: tuple[str, ...]
    benign: str
    terms: str
    citation: str
    read: Callable[..., Iterator[readers.Post]] = field(repr=False)
    files: tuple[RemoteFile, ...] = field(default=(), repr=False)
    locate: Callable[[], Path | None] = field(default=lambda: None, repr=False)
    how_to_obtain: str = "It is downloaded on first use."

    def is_here(self) -> bool:
        """Whether its files are on this machine. They are verified only when they are read."""
        if self.files:
            return all(find_local(remote.name) for remote in self.files)
        return self.locate() is not None


def _find_founta() -> Path | None:
    # A file of tweet ids may lie beside the one of texts.
    suffixes = (".csv", ".tsv")
    return find_supplied("founta", "text", suffixes) or find_supplied("founta", "", suffixes)


CORPORA = {
    "davidson": CorpusInfo(
        title="Hate speech and offensive language on Twitter",
        size=24_783,
        classes=("hate", "offensive", "neither"),
        benign="neither",
        terms="MIT",
        citation="Davidson, Warmsley, Macy and Weber (2017). Automated hate speech detection and "
        "the problem of offensive language. ICWSM.",
        read=readers.davidson,
        files=(catalogue.DAVIDSON,),
    ),
    "founta": CorpusInfo(
        title="Abusive behaviour on Twitter",
        size=80_000,
        classes=readers.FOUNTA_CLASSES,
        benign="normal",
        terms="On request; may not be redistributed",
        citation="Founta et al. (2018). Large scale crowdsourcing and characterization of Twitter "
        "abusive behavior. ICWSM.",
        read=readers.founta,
        locate=_find_founta,
        how_to_obtain="Ask for the Zenodo record linked from "
        "https://github.com/ENCASEH2020/hatespeech-twitter and put its .csv file of texts under "
        "founta/ in HATEZOO_DATA or the cache.",
    ),
    "fox-news": CorpusInfo(
        title="Readers' comments on Fox News",
        size=1_528,
        classes=("hate", "normal"),
        benign="normal",
        terms="MIT",
        citation="Gao and Huang (2017). Detecting online hate speech using context aware models. "
        "RANLP.",
        read=readers.fox_news,
        files=(catalogue.FOX_NEWS,),
    ),
    "kaggle": CorpusInfo(
        title="Kaggle's Twitter hate speech",
        size=31_962,
        classes=("hate", "normal"),
        benign="normal",
        terms="Not stated",
        citation="https://www.kaggle.com/vkrahul/twitter-hate-speech",
        read=readers.kaggle,
        files=(catalogue.KAGGLE,),
    ),
    "hatexplain": CorpusInfo(
        title="HateXplain: posts from Twitter and Gab",
        size=19_229,
        classes=("hate", "offensive", "normal"),
        benign="normal",
        terms="MIT",
        citation="Mathew, Saha, Yimam, Biemann, Goyal and Mukherjee (2021). HateXplain: A "
        "benchmark dataset for explainable hate speech detection. AAAI.",
        read=readers.hatexplain,
        files=(catalogue.HATEXPLAIN_POSTS, catalogue.HATEXPLAIN_SPLITS),
    ),
    "waseem": CorpusInfo(
        title="Racism and sexism on Twitter",
        size=16_848,
        classes=("racism", "sexism", "none"),
        benign="none",
        terms="Not stated; the authors publish tweet ids only",
        citation="Waseem and Hovy (2016). Hateful symbols or hateful people? Predictive features "
        "for hate speech detection on Twitter. NAACL Student Research Workshop.",
        read=readers.waseem,
        files=(catalogue.WASEEM,),
    ),
    "wz-ls": CorpusInfo(
        title="WZ-LS: racism and sexism on Twitter, in DeepHate's five folds",
        size=13_195,
        classes=readers.WZ_LS_CLASSES,
        benign="neither",
        terms="Not stated",
        citation="Park and Fung (2017). One-step and two-step classification for abusive language "
        "detection on Twitter. Workshop on Abusive Language Online.",
        read=readers.wz_ls,
        files=(catalogue.WZ_LS,),
    ),
    "trac": CorpusInfo(
        title="TRAC-1: aggression on Facebook and Twitter, English part",
        size=17_173,
        classes=("OAG", "CAG", "NAG"),
        benign="NAG",
        terms="CC BY-NC-SA 4.0",
        citation="Kumar, Ojha, Malmasi and Zampieri (2018). Benchmarking aggression "
        "identification in social media. TRAC.",
        read=readers.trac,
        files=(catalogue.TRAC_TRAIN, catalogue.TRAC_DEV, catalogue.TRAC_FB, catalogue.TRAC_SM),
    ),
    "dynahate": CorpusInfo(
        title="DynaHate: posts written to fool classifiers, in Röttger et al.'s sample",
        size=22_500,
        classes=("hate", "normal"),
        benign="normal",
        terms="Not stated",
        citation="Vidgen, Thrush, Waseem and Kiela (2021). Learning from the worst: Dynamically "
        "generated datasets to improve online hate detection. ACL.",
        read=readers.roettger,
        files=(catalogue.DYNAHATE_TRAIN, catalogue.DYNAHATE_DEV, catalogue.DYNAHATE_TEST),
    ),
    "measuring-hate-speech": CorpusInfo(
        title="Measuring Hate Speech: YouTube, Reddit and Twitter, in Röttger et al.'s sample",
        size=23_192,
        classes=("hate", "normal"),
        benign="normal",
        terms="CC BY 4.0",
        citation="Kennedy, Bacon, Sahn and von Vacano (2020). Constructing interval variables via "
        "faceted Rasch measurement and multitask deep learning: A hate speech application.",
        read=readers.roettger,
        files=(catalogue.MEASURING_TRAIN, catalogue.MEASURING_DEV, catalogue.MEASURING_TEST),
    ),
    "sample": CorpusInfo(
        title="Model-written posts about invented groups, for demonstrations",
        size=433,
        classes=("hate", "offensive", "neither"),
        benign="neither",
        terms="MIT",
        citation="hatezoo",
        read=readers.sample,
        locate=lambda: Path(__file__).with_name("sample.csv"),
        how_to_obtain="It comes with the package.",
    ),
}


def load_corpus(name: str, path: PathLike | None = None) -> Corpus:
    """Read a corpus, downloading it first if need be. `hatezoo datasets` lists the names.

    Args:
        name: Which corpus.
        path: Your own copy in the published form: its file, or the folder of a corpus that has
            several. It is not checked against the published digest, except for `wz-ls`, a pickle.

    Raises:
        UnavailableError: It is not here and cannot be downloaded.
    """
    if name not in CORPORA:
        raise unknown_choice("corpus", name, CORPORA)
    info = CORPORA[name]
    paths = _usual_files(name, info) if path is None else _own_files(name, info, path)
    advice = f"Supply the {name} corpus in its published form."
    try:
        posts = list(info.read(*paths))
    except HatezooError:
        raise
    except (csv.Error, ValueError, KeyError, TypeError, AttributeError) as error:
        raise HatezooError(f"{path or paths[0]} has a row that cannot be read. {advice}") from error
    if not posts:
        raise HatezooError(f"{path or paths[0]} has no posts. {advice}")
    texts, labels, splits = map(list, zip(*posts, strict=True))
    if strangers := set(labels) - set(info.classes):
        raise HatezooError(f"{path or paths[0]} has the label {min(strangers)!r}. {advice}")
    return Corpus(name, texts, labels, splits if any(splits) else None)


def _usual_files(name: str, info: CorpusInfo) -> list[Path]:
    if info.files:
        return [fetch(remote) for remote in info.files]
    if found := info.locate():
        return [found]
    raise UnavailableError(
        f"The {name} corpus is not here. {info.how_to_obtain} The cache is {cache_dir()}."
    )


def _own_files(name: str, info: CorpusInfo, path: PathLike) -> list[Path]:
    own = user_path(path)
    names = [Path(remote.name).name for remote in info.files]
    if own.is_dir() and names:
        return [own / file for file in names]
    if len(names) > 1:
        raise HatezooError(f"{path} is not a folder. For {name}, name one with {', '.join(names)}.")
    return [own]
