"""Embedders that run on this computer."""

import re
import zlib
from collections.abc import Callable, Sequence
from functools import cache
from threading import Lock
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from platformdirs import user_cache_path

from bearsword.memory.notes import fold
from bearsword.support.errors import UserError, require_extra

if TYPE_CHECKING:
    from fastembed import TextEmbedding

LOCAL_MODEL = "Xenova/all-MiniLM-L6-v2"
HASHED_DIMENSIONS = 256

Vectors = NDArray[np.float32]
Embedder = Callable[[Sequence[str]], Vectors]

_loading = Lock()


def local(texts: Sequence[str]) -> Vectors:
    """Embed with all-MiniLM-L6-v2, an English model of 90 MB that is downloaded on first use."""
    with _loading:
        model = _load()
    return np.array(list(model.embed(list(texts), batch_size=16)), dtype=np.float32)


def hashed(texts: Sequence[str]) -> Vectors:
    """Count hashed words. This needs no model, and knows spelling only, not meaning."""
    vectors = np.zeros((len(texts), HASHED_DIMENSIONS), dtype=np.float32)
    for vector, text in zip(vectors, texts, strict=True):
        for word in re.findall(r"[a-z0-9]+|[^\x00-\x7f]", fold(text)):
            vector[zlib.crc32(word.encode()) % HASHED_DIMENSIONS] += 1
    return vectors


BUILT_IN: dict[str, Embedder] = {"local": local, "hashed": hashed}


@cache
def _load() -> "TextEmbedding":
    require_extra("llm", "fastembed")
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    if all(known["model"] != LOCAL_MODEL for known in TextEmbedding.list_supported_models()):
        TextEmbedding.add_custom_model(LOCAL_MODEL, PoolingType.MEAN, True, ModelSource(hf=LOCAL_MODEL), dim=384)
    try:
        return TextEmbedding(LOCAL_MODEL, cache_dir=str(user_cache_path("bearsword") / "embedders"))
    except (ValueError, OSError) as error:
        raise UserError(
            f"Cannot load {LOCAL_MODEL} ({error}). Its first use needs the network; or set `embedder` to another model."
        ) from error
