"""Posts into numbers, as scikit-learn transformers that take raw text."""

from sentlib.features.base import Cleaner
from sentlib.features.doc2vec import Doc2Vec, InferredVectors
from sentlib.features.ngrams import NGrams
from sentlib.features.training import train_each, train_vectors
from sentlib.features.vectors import MeanVectors, WordVectors
from sentlib.features.word2vec import Word2Vec

__all__ = [
    "Cleaner",
    "Doc2Vec",
    "InferredVectors",
    "MeanVectors",
    "NGrams",
    "Word2Vec",
    "WordVectors",
    "train_each",
    "train_vectors",
]
