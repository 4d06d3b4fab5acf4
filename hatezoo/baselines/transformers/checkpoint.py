"""Reading a checkpoint in Hugging Face's layout. Weights come from safetensors alone."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from hatezoo.data.hub import hub_file
from hatezoo.errors import HatezooError, UnavailableError, unknown_choice
from hatezoo.files import user_path

if TYPE_CHECKING:
    from tokenizers import Tokenizer

CHECKPOINTS = {
    "bert": "google-bert/bert-base-uncased",
    "toxic-bert": "unitary/toxic-bert",
    "hatebert": "GroNLP/hateBERT",
    "fbert": "diptanu/fBERT",
    "minilm": "sentence-transformers/all-MiniLM-L6-v2",
    "distilbert": "distilbert/distilbert-base-uncased",
    "roberta": "FacebookAI/roberta-base",
    "xlm-roberta": "FacebookAI/xlm-roberta-base",
    "multilingual-minilm": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
}
WEIGHTS = "model.safetensors"

_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_ADVICE = f"set checkpoint to a folder that holds it with {WEIGHTS}"
_SUPPORTED = {"hidden_act": "gelu", "activation": "gelu", "position_embedding_type": "absolute"}
# Our names for a layer's weights, which saved models use.
_PARTS = (
    *("query", "key", "value", "attended", "attended_norm"),
    *("widened", "narrowed", "narrowed_norm"),
)


@dataclass(frozen=True)
class Family:
    """How a family of checkpoints names things. They all compute what `BertEncoder` does."""

    sizes: Mapping[str, str]
    """The key in `config.json` for each size in `BertConfig`."""
    layers: str
    parts: Sequence[str]
    """The name within a layer of each of `_PARTS`."""
    first_position: int = 0
    has_segments: bool = True


_BERT = Family(
    sizes={
        "hidden_dim": "hidden_size",
        "intermediate_dim": "intermediate_size",
        "num_layers": "num_hidden_layers",
        "num_heads": "num_attention_heads",
    },
    layers="encoder.layer",
    parts=(
        *("attention.self.query", "attention.self.key", "attention.self.value"),
        *("attention.output.dense", "attention.output.LayerNorm"),
        *("intermediate.dense", "output.dense", "output.LayerNorm"),
    ),
)
FAMILIES = {
    "bert": _BERT,
    # Positions count from after the id of padding, which is 1.
    "roberta": replace(_BERT, first_position=2),
    "xlm-roberta": replace(_BERT, first_position=2),
    "distilbert": Family(
        sizes={
            "hidden_dim": "dim",
            "intermediate_dim": "hidden_dim",
            "num_layers": "n_layers",
            "num_heads": "n_heads",
        },
        layers="transformer.layer",
        parts=(
            *("attention.q_lin", "attention.k_lin", "attention.v_lin"),
            *("attention.out_lin", "sa_layer_norm"),
            *("ffn.lin1", "ffn.lin2", "output_layer_norm"),
        ),
        has_segments=False,
    ),
}


@dataclass(frozen=True)
class Checkpoint:
    """A pretrained encoder whose files are on this machine."""

    name: str
    """Its repository on the hub, or its folder's name."""
    family: Family
    sizes: dict[str, Any]
    """The values that it gives to the size fields of `BertConfig`."""
    max_length: int
    tokenizer: "Tokenizer"
    weights_file: Path

    @classmethod
    def open(cls, given: str) -> "Checkpoint":
        """Find, and if necessary download, the checkpoint with this name or in this folder."""
        name, locate = _locator(given)
        try:
            hf_config = json.loads(locate("config.json").read_bytes())
            if (kind := hf_config.get("model_type", "bert")) not in FAMILIES:
                raise HatezooError(f"{name} is a {kind}. Name one of: {', '.join(FAMILIES)}.")
            for key, wanted in _SUPPORTED.items():
                if (found := hf_config.get(key, wanted)) != wanted:
                    raise HatezooError(f"{name} has the {key} {found!r}. Name one with {wanted}.")
            family = FAMILIES[kind]
            sizes = {ours: hf_config[theirs] for ours, theirs in family.sizes.items()}
            sizes["vocab_size"] = hf_config["vocab_size"]
            sizes["norm_epsilon"] = hf_config.get("layer_norm_eps", 1e-12)
            longest = hf_config["max_position_embeddings"] - family.first_position - 2
            tokenizer = _read_tokenizer(kind, locate)
        except (HatezooError, ImportError):
            raise
        except Exception as error:  # The tokenizers library raises nothing narrower.
            raise _unreadable(name, error) from error
        # The network takes id 0 for padding, so no post may need it.
        if tokenizer.id_to_token(0) not in ("[PAD]", "<s>") or len(tokenizer.encode("").ids) != 2:
            raise HatezooError(
                f"{name}'s vocabulary must start with [PAD] or <s>, and mark a text's two ends."
            )
        return cls(name, family, sizes, longest, tokenizer, locate(WEIGHTS))

    @property
    def pieces(self) -> list[str]:
        """The vocabulary, in the order of its ids."""
        ids = self.tokenizer.get_vocab()
        return sorted(ids, key=ids.__getitem__)

    def weights(self, max_length: int) -> dict[str, np.ndarray]:
        """The embedding matrix as `embeddings`, and the weights of `BertEncoder` by name."""
        from safetensors import SafetensorError
        from safetensors.numpy import load_file

        if max_length > self.max_length:
            raise HatezooError(f"max_length can be at most {self.max_length} for {self.name}.")
        family = self.family
        try:
            stored = {_plain_name(key): one for key, one in load_file(self.weights_file).items()}
            embeddings = stored["embeddings.word_embeddings.weight"]
            positions = stored["embeddings.position_embeddings.weight"][family.first_position :]
            if family.has_segments:  # A post is one segment, so every position has the first.
                positions = positions + stored["embeddings.token_type_embeddings.weight"][0]
            start, end = embeddings[self.tokenizer.encode("").ids]
            found = {"embeddings": embeddings, "start": start, "end": end}
            found["positions"] = positions[: max_length + 2]
            parts = {"input_norm": "embeddings.LayerNorm"} | {
                f"{ours}_{layer}": f"{family.layers}.{layer}.{theirs}"
                for layer in range(self.sizes["num_layers"])
                for ours, theirs in zip(_PARTS, family.parts, strict=True)
            }
            if "pooler.dense.weight" in stored:  # A masked-language model has no pooler.
                parts["pooler"] = "pooler.dense"
            for ours, theirs in parts.items():
                found[f"{ours}_kernel"] = stored[f"{theirs}.weight"].T
                found[f"{ours}_bias"] = stored[f"{theirs}.bias"]
        except (LookupError, OSError, SafetensorError, TypeError, ValueError) as error:
            raise _unreadable(self.name, error) from error
        if self.tokenizer.get_vocab_size() > len(embeddings):
            raise HatezooError(f"{self.name}'s vocabulary has more pieces than its weights have.")
        return {name: values.astype(np.float32, copy=False) for name, values in found.items()}


def word_piece_tokenizer(pieces: Sequence[str], lowercase: bool) -> "Tokenizer":
    """BERT's tokenizer, from its vocabulary."""
    from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

    ids = {piece: at for at, piece in enumerate(pieces)}
    tokenizer = Tokenizer(models.WordPiece(ids, unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.BertNormalizer(lowercase=lowercase)
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = processors.BertProcessing(
        ("[SEP]", ids["[SEP]"]), ("[CLS]", ids["[CLS]"])
    )
    return tokenizer


def _read_tokenizer(kind: str, locate: Callable[[str], Path]) -> "Tokenizer":
    """From `tokenizer.json`, or else the vocabulary files that older checkpoints have."""
    from tokenizers import Tokenizer, models, pre_tokenizers, processors

    try:
        tokenizer = Tokenizer.from_file(str(locate("tokenizer.json")))
    except UnavailableError:
        if kind == "xlm-roberta":
            raise
        if kind != "roberta":
            pieces = locate("vocab.txt").read_text("utf-8").removesuffix("\n").split("\n")
            return word_piece_tokenizer(pieces, _is_uncased(locate))
        files = (str(locate(name)) for name in ("vocab.json", "merges.txt"))
        tokenizer = Tokenizer(models.BPE.from_file(*files))
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        tokenizer.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 0))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


def _locator(given: str) -> tuple[str, Callable[[str], Path]]:
    """The checkpoint's name, and a function from a file's name to its local path."""
    folder = user_path(given)
    if given in CHECKPOINTS or (_HUB_NAME.fullmatch(given) and not folder.parent.is_dir()):
        repository = CHECKPOINTS.get(given, given)
        return repository, lambda name: hub_file(repository, name, _ADVICE)
    if not (given and folder.is_dir()):
        if re.search(r"[/\\]", given):
            raise HatezooError(f"There is no folder {given}. Check the checkpoint's path.")
        raise unknown_choice("checkpoint", given, [*CHECKPOINTS, "OWNER/NAME", "a folder"])

    def in_folder(name: str) -> Path:
        if not (folder / name).is_file():
            why = " A .bin file is a pickle, which hatezoo never opens." * (name == WEIGHTS)
            raise UnavailableError(
                f"{folder.resolve().name} has no {name}.{why} "
                "Write the folder with transformers' save_pretrained."
            )
        return folder / name

    return folder.resolve().name, in_folder


def _is_uncased(locate: Callable[[str], Path]) -> bool:
    """Hugging Face's tokenizer lower-cases unless it is told not to."""
    with suppress(UnavailableError):
        return json.loads(locate("tokenizer_config.json").read_bytes()).get("do_lower_case", True)
    return True


def _plain_name(key: str) -> str:
    key = re.sub(r"^(bert|roberta|distilbert)\.", "", key)
    return key.replace(".gamma", ".weight").replace(".beta", ".bias")


def _unreadable(name: str, error: Exception) -> HatezooError:
    problem = f"{type(error).__name__}: {error}".splitlines()[0]
    return HatezooError(f"{name} is not a whole checkpoint ({problem}). Fetch it again.")
