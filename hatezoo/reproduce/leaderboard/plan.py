"""From a request to a row for each model on each corpus."""

from functools import partial

from hatezoo.bicaps.config import BiCapsConfig
from hatezoo.data.corpora import CORPORA
from hatezoo.errors import unknown_choice
from hatezoo.reproduce.bicapshate.resources import (
    checkpoint_digest,
    missing_subwords,
    settle_resources,
)
from hatezoo.reproduce.jobs import Entry, Job, NotRun, Request
from hatezoo.reproduce.leaderboard.experiment import REVISION, run_experiment
from hatezoo.reproduce.provenance import available_corpora, corpus_digest, how_to_supply
from hatezoo.reproduce.requests import chosen_corpora, refuse_settings, setup_name
from hatezoo.zoo.registry import get_recipe

TITLES = {"davidson": "Davidson", "hatexplain": "HateXplain"}
MODELS = {
    "tfidf": 1,
    "kapil-bilstm-glove-charcnn": 3,
    "bicaps": 3,
    "bicaps-tuned": 4,
    "minilm": 10,
    "deephate": 15,
}
"""Each with its rough cost, for the time estimate."""

_NOT_SETTABLE = {
    "num_classes": "Each corpus decides it",
    "vectors": "Use --vectors",
    "checkpoint": "Choose with --models",
}


def plan(request: Request) -> list[Job | NotRun]:
    """Every model has the same word vectors, and otherwise its defaults for a user's own data."""
    refuse_settings(request, _NOT_SETTABLE)
    recipes = [get_recipe(name) for name in request.models or MODELS]
    known = {name: None for recipe in recipes for name in recipe.config.to_dict()}
    for name in request.settings.keys() - known:
        raise unknown_choice("setting", name, known)
    corpora, missing = chosen_corpora(
        request,
        {name: name for name in TITLES},
        load=partial(available_corpora, strict=request.strict),
        any_is_here=lambda: any(CORPORA[name].is_here() for name in TITLES),
    )
    changes = {"vectors": request.vectors, **({"epochs": 1} if request.quick else {})}
    changes |= request.settings
    bicaps = BiCapsConfig.of(get_recipe("bicaps").known(changes))
    resources = settle_resources(bicaps, request.strict)
    setup = f"{setup_name(request, {'all': resources.vectors})}, lexicons {resources.lexicons}"
    keep = not (request.quick or request.settings)

    entries: list[Job | NotRun] = [
        NotRun(name=name, setup=setup, columns={"corpus": name}, reason=how_to_supply(name))
        for name in missing
    ]
    for recipe in {recipe.name: recipe for recipe in recipes}.values():
        settings = recipe.known(changes | resources.settings)
        chosen = recipe.config.updated({**recipe.practical, **settings})
        config = chosen.to_dict() | recipe.known(resources.digests)
        reason = missing_subwords(chosen, request.strict)
        if "checkpoint" in config:
            config["checkpoint"] = checkpoint_digest(config["checkpoint"], request.strict)
            if config["checkpoint"] is None:
                reason = f"{recipe.name} could not be downloaded. Run again with a network."
        for corpus in corpora:
            columns = {"corpus": corpus.name, "network": recipe.name, "protocol": "one split"}
            place = Entry(name=f"{corpus.name}: {recipe.name}", setup=setup, columns=columns)
            if reason:
                entries.append(NotRun(**vars(place), reason=reason))
                continue
            job = Job(
                **vars(place),
                settings={"config": config, "corpus": corpus_digest(corpus), "revision": REVISION},
                work=partial(run_experiment, corpus, recipe.name, settings, request.seed, keep),
                cost=len(corpus.texts) * MODELS.get(recipe.name, 3),
            )
            entries.append(job)
    return entries
