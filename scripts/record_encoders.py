"""Record what Hugging Face's own implementation computes, for tests/baselines/test_encoders.py.

It needs torch and transformers, which hatezoo does not: run it in an environment of its own.
It writes a tiny random checkpoint of each family, and the outputs of those and of the real ones.
"""

import json
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import tokenizers
import torch
import transformers

FOLDER = Path(__file__).parents[1] / "tests" / "reference" / "encoders"
PUBLISHED = {
    "distilbert": "distilbert/distilbert-base-uncased",
    "roberta": "FacebookAI/roberta-base",
    "xlm-roberta": "FacebookAI/xlm-roberta-base",
    "multilingual-minilm": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
}
POSTS = [
    "What a lovely morning!",
    "Oh do be quiet, you silly man 🙄",
    "",
    "¡Qué año tan bueno! Доброе утро, сосед.",
    "今天天气很好 यह दिल है صباح الخير",
]
MARKS = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
SIZES = {"hidden_size": 8, "num_hidden_layers": 2, "num_attention_heads": 2}


def tiny_tokenizer(family: str) -> tokenizers.Tokenizer:
    """A tokenizer of the family's kind, learnt from the posts."""
    if family == "distilbert":
        learner = tokenizers.BertWordPieceTokenizer()
        learner.train_from_iterator(POSTS, min_frequency=1)
        marks = [(mark, learner.token_to_id(mark)) for mark in ("[SEP]", "[CLS]")]
        learner.post_processor = tokenizers.processors.BertProcessing(*marks)
    else:
        if family == "roberta":
            learner = tokenizers.ByteLevelBPETokenizer()
            learner.train_from_iterator(POSTS, vocab_size=300, special_tokens=MARKS)
        else:
            learner = tokenizers.SentencePieceUnigramTokenizer()
            learner.train_from_iterator(POSTS, special_tokens=MARKS, unk_token="<unk>")
        learner.post_processor = tokenizers.processors.RobertaProcessing(("</s>", 2), ("<s>", 0))
    return tokenizers.Tokenizer.from_str(learner.to_str())


def write_tiny(name: str) -> Any:
    """Write a tiny checkpoint shaped like a published one, and return its tokenizer."""
    folder, tokenizer = FOLDER / name, tiny_tokenizer(name)
    config = transformers.AutoConfig.from_pretrained(PUBLISHED[name])
    wide = "hidden_dim" if config.model_type == "distilbert" else "intermediate_size"
    config.update(SIZES | {wide: 12, "vocab_size": tokenizer.get_vocab_size()})
    config.max_position_embeddings = 132
    is_bert = config.model_type == "bert"
    kind = transformers.AutoModel if is_bert else transformers.AutoModelForMaskedLM
    torch.manual_seed(0)
    model = kind.from_config(config)
    for key, weight in model.named_parameters():
        torch.nn.init.normal_(weight, "norm.weight" in key.lower(), 0.3)
    with TemporaryDirectory() as written:
        model.save_pretrained(written)
        folder.mkdir(parents=True, exist_ok=True)
        for file in ("config.json", "model.safetensors"):
            (folder / file).write_bytes(Path(written, file).read_bytes())
    tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
    return transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer)


def outputs(checkpoint: str, tokenizer: Any) -> dict[str, Any]:
    """Each post's ids, and the last layer's state at its first position."""
    model = transformers.AutoModel.from_pretrained(checkpoint).eval()
    ids = [tokenizer(post)["input_ids"] for post in POSTS]
    with torch.no_grad():
        states = [model(torch.tensor([one])).last_hidden_state[0, 0].numpy() for one in ids]
    return {"ids": json.dumps(ids), "states": np.array(states)}


def main() -> None:
    recorded: dict[str, Any] = {"posts": POSTS, "transformers": transformers.__version__}
    for name, repository in PUBLISHED.items():
        published = transformers.AutoTokenizer.from_pretrained(repository)
        sides = {"tiny": (str(FOLDER / name), write_tiny(name)), "real": (repository, published)}
        for size, arguments in sides.items():
            recorded |= {f"{size} {name} {key}": one for key, one in outputs(*arguments).items()}
    np.savez_compressed(FOLDER / "outputs.npz", **recorded)


if __name__ == "__main__":
    main()
