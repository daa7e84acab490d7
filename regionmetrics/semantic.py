"""Compare predicted category names with labels, as text: by shared words and by sentence embeddings."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from typing import Any, overload

import numpy as np

from regionmetrics.errors import InputError, brief
from regionmetrics.extras import progress, require
from regionmetrics.geometry.arrays import Floats, as_floats, ratio
from regionmetrics.geometry.types import MatrixLike
from regionmetrics.parsing.pairs import paired

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"

Encoder = str | os.PathLike[str] | Callable[[list[str]], MatrixLike]
Texts = Iterable[str] | Mapping[Any, str]  # two mappings are paired by key

_BATCH = 256
_MAX_CHARACTERS = 20_000  # far more than fits a sentence encoder, whose tokenizer would still read it all


@overload
def semantic_iou(predictions: str, labels: str) -> float: ...  # type: ignore[overload-overlap]
@overload
def semantic_iou(predictions: Texts, labels: Texts) -> Floats: ...
def semantic_iou(predictions: Texts, labels: Texts) -> float | Floats:
    """Return the Jaccard index of the lower-cased word sets: a float for two strings, else one value a pair.

    Args:
        predictions: One text, a list of texts, or a mapping from ids.
        labels: The true names: one text, a list of the same length, or a mapping with the same keys.

    >>> semantic_iou("coffee mug", "mug")
    0.5
    """
    first, second = _paired(predictions, labels)
    values = np.array(list(map(_word_iou, first, second)), np.float64)
    return float(values[0]) if isinstance(predictions, str) and isinstance(labels, str) else values


@overload
def semantic_similarity(predictions: str, labels: str, *, encoder: Encoder = ...) -> float: ...  # type: ignore[overload-overlap]
@overload
def semantic_similarity(predictions: Texts, labels: Texts, *, encoder: Encoder = ...) -> Floats: ...
def semantic_similarity(predictions: Texts, labels: Texts, *, encoder: Encoder = DEFAULT_ENCODER) -> float | Floats:
    """Return the cosine of the texts' embeddings: a float for two strings, else one value a pair.

    A model is loaded once, and each distinct text is encoded once.

    Args:
        predictions: One text, a list of texts, or a mapping from ids.
        labels: The true names: one text, a list of the same length, or a mapping with the same keys.
        encoder: A sentence-transformers model, its name or folder, or a function from a list of texts to their vectors.
            By default it is all-MiniLM-L6-v2.
    """
    first, second = _paired(predictions, labels)
    if not first:
        return np.zeros(0)
    texts = sorted({*first, *second}, key=lambda text: (len(text), text))  # like lengths need little padding
    vectors = _encode(texts, encoder)
    vectors = ratio(vectors, np.linalg.norm(vectors, axis=1, keepdims=True))
    position = {text: index for index, text in enumerate(texts)}
    left, right = (np.array([position[text] for text in side]) for side in (first, second))
    blocks = (slice(start, start + _BATCH) for start in range(0, len(left), _BATCH))
    values = np.concatenate([np.einsum("ij,ij->i", vectors[left[at]], vectors[right[at]]) for at in blocks]).clip(-1, 1)
    return float(values[0]) if isinstance(predictions, str) and isinstance(labels, str) else values


def _word_iou(prediction: str, label: str) -> float:
    predicted, labelled = set(prediction.lower().split()), set(label.lower().split())
    return len(predicted & labelled) / max(len(predicted | labelled), 1)


def _paired(predictions: Texts, labels: Texts) -> tuple[list[str], list[str]]:
    first, second = paired(predictions, labels)
    return [_as_text(value) for value in first], [_as_text(value) for value in second]


def _as_text(value: object) -> str:
    if not isinstance(value, str):
        raise InputError(f"Predictions and labels must be text, not {brief(value)}.")
    return value


def _encode(texts: list[str], encoder: Encoder) -> Floats:
    model: Any = _load(os.fspath(encoder)) if isinstance(encoder, (str, os.PathLike)) else encoder
    batches = []
    for start in progress(range(0, len(texts), _BATCH), "Encoding"):
        batch = [text[:_MAX_CHARACTERS].encode("utf-8", "replace").decode() for text in texts[start : start + _BATCH]]
        if hasattr(model, "tokenizer"):
            encoded = model.encode(batch, batch_size=64, show_progress_bar=False)
        else:
            encoded = model(batch)
        vectors = as_floats(encoded, "The encoder's vectors")
        if vectors.ndim != 2 or len(vectors) != len(batch):
            raise InputError(f"The encoder must give one vector for each of {len(batch)} texts, not {vectors.shape}.")
        batches.append(vectors)
    return np.concatenate(batches)


@lru_cache(maxsize=2)
def _load(name: str) -> Any:
    library = require("sentence_transformers", "semantic")
    try:
        return library.SentenceTransformer(name)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot load the encoder {name!r}: {error}") from error
