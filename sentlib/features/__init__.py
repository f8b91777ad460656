"""Posts into numbers, as scikit-learn transformers that take raw text."""

from sentlib.features.base import Cleaner
from sentlib.features.doc2vec import Doc2Vec, InferredVectors
from sentlib.features.encoders import FrozenEncoder, Translator
from sentlib.features.fasttext import FastText
from sentlib.features.glove import GloVe
from sentlib.features.linguistic import LinguisticFeatures
from sentlib.features.margin import MarginMLP
from sentlib.features.ngrams import NGrams
from sentlib.features.training import train_each, train_vectors
from sentlib.features.vector_files import load_vectors
from sentlib.features.vectors import MeanVectors, WordVectors
from sentlib.features.word2vec import Word2Vec

__all__ = [
    "Cleaner",
    "Doc2Vec",
    "FastText",
    "FrozenEncoder",
    "GloVe",
    "InferredVectors",
    "LinguisticFeatures",
    "MarginMLP",
    "MeanVectors",
    "NGrams",
    "Translator",
    "Word2Vec",
    "WordVectors",
    "load_vectors",
    "train_each",
    "train_vectors",
]
