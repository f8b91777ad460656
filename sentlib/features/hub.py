"""Loading transformers, and feeding them posts in batches of like length."""

import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from sentlib.cache import progress
from sentlib.errors import UnavailableError, choose, require
from sentlib.text.tokens import index_tokens

SMALL_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
_BATCH_TOKENS = 1024


def torch() -> Any:
    return require("torch", "transformers")


def transformers() -> Any:
    torch()
    library = require("transformers", "transformers")
    library.logging.set_verbosity_error()  # a new head or an unused pooler is expected
    library.logging.disable_progress_bar()
    return library


def load(kind: str, name: str | Path, revision: str | None = None, **options: Any) -> Any:
    """`kind` is an Auto class. Code that comes with a model is never run."""
    loader = getattr(transformers(), kind)
    if kind.startswith("AutoModel"):
        options["attn_implementation"] = attention()
    try:
        return loader.from_pretrained(name, revision=revision, trust_remote_code=False, **options)
    except (OSError, ValueError) as error:
        raise UnavailableError(
            f"Cannot load the model {name} ({str(error).strip().splitlines()[0]}) "
            "Check its name and the connection, or pass a folder that holds it."
        ) from error


def revision_of(name: str | Path, revision: str | None) -> str | None:
    """The Hub commit that a name stands for today. A folder has none."""
    if Path(name).is_dir():
        return None
    load("AutoConfig", name, revision)  # leaves it in the Hub's cache, in a folder named so
    cached = require("huggingface_hub", "transformers").try_to_load_from_cache
    return Path(cached(str(name), "config.json", revision=revision)).parent.name


def device() -> str:
    if torch().cuda.is_available():
        return "cuda"
    return "mps" if torch().backends.mps.is_available() else "cpu"


def attention() -> str | None:
    """On a CPU, plain attention reads short posts in bfloat16 a third faster than the fused one."""
    return "eager" if device() == "cpu" else None


def number_type(precision: str) -> Any:
    """ "auto" is bfloat16 where the hardware has it, which is some four times as fast."""
    choose("precision", precision, dict.fromkeys(["auto", "float32"]))
    if device() == "cuda":
        native = torch().cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device() == "cpu" and torch().cpu._is_avx512_bf16_supported()
    return torch().bfloat16 if native and precision == "auto" else torch().float32


def warn_of_cuts(cut: np.ndarray, limit: int) -> None:
    if cut.any():
        message = f"{cut.sum()} of {len(cut)} posts are over {limit} tokens long, and were cut."
        warnings.warn(message, stacklevel=3)


def token_limit(config: Any, wanted: int) -> int:
    # RoBERTa keeps two positions for itself.
    return min(wanted, getattr(config, "max_position_embeddings", wanted + 2) - 2)


def encode(tokenizer: Any, texts: Sequence[str], limit: int) -> tuple[list[list[int]], np.ndarray]:
    """Each post's ids from a `tokenizers.Tokenizer`, and whether the post was cut."""
    tokenizer.no_padding()
    tokenizer.enable_truncation(limit + 1)
    cut = np.array([len(post) > limit for post in tokenizer.encode_batch_fast(texts)], bool)
    tokenizer.enable_truncation(limit)
    return [post.ids or [0] for post in tokenizer.encode_batch_fast(texts)], cut


def padded(posts: Sequence[list[int]], config: Any) -> dict[str, Any]:
    width, filler = max(map(len, posts)), config.pad_token_id or 0
    ids = [post + [filler] * (width - len(post)) for post in posts]
    mask = [[1] * len(post) + [0] * (width - len(post)) for post in posts]
    tensor = torch().tensor
    return {
        "input_ids": tensor(ids, device=device()),
        "attention_mask": tensor(mask, device=device()),
    }


def in_batches(
    posts: Sequence[list[int]], config: Any, forward: Callable[[dict[str, Any]], Any], width: int
) -> np.ndarray:
    """`forward`'s row for each post. Sorting by length leaves almost no padding."""
    order = sorted(range(len(posts)), key=lambda row: -len(posts[row]))
    batches, start = [], 0
    while start < len(order):
        batches.append(order[start : start + max(1, _BATCH_TOKENS // len(posts[order[start]]))])
        start += len(batches[-1])
    rows = np.zeros((len(posts), width), np.float32)
    with torch().inference_mode():
        for batch in progress(batches, "Reading posts"):
            rows[batch] = (
                forward(padded([posts[row] for row in batch], config)).float().cpu().numpy()
            )
    return rows


def untrained_encoder(texts: Sequence[str], folder: Path) -> Path:
    """Save a tiny BERT with random weights, for trying the steps where no model can be had."""
    library = transformers()
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *index_tokens(texts).words]
    library.BertTokenizer(vocab={word: n for n, word in enumerate(words)}).save_pretrained(folder)
    sizes = {"hidden_size": 64, "intermediate_size": 128, "num_hidden_layers": 2}
    config = library.BertConfig(vocab_size=len(words), num_attention_heads=2, **sizes)
    with torch().random.fork_rng():
        torch().manual_seed(0)
        library.BertModel(config).save_pretrained(folder)
    return folder
