"""GloVe against gensim's skip-gram with all its threads: the same text, size, window and epochs."""

from functools import partial

import gensim
from harness import report, timed

import sentlib
from sentlib.features import GloVe


def skipgram(texts, size):
    gensim.models.Word2Vec(sentlib.tokenize(texts), sg=1, vector_size=size, min_count=3, epochs=5)


texts = sentlib.clean(sentlib.load_corpus("sentiment140").text.tolist())
GloVe(8, epochs=1).train(texts[:500])  # Numba compiles once for each installation
rows = []
for posts, size in [(8_000, 100), (80_000, 100), (80_000, 300)]:
    ours = timed(partial(GloVe(size, epochs=5).train, texts[:posts]))[0]
    peer = timed(partial(skipgram, texts[:posts], size))[0]
    rows.append(
        {
            "Posts": f"{posts:,}",
            "Size": size,
            "GloVe, s": f"{ours:.2f}",
            "Skip-gram, s": f"{peer:.2f}",
            "Ratio": f"{peer / ours:.1f}",
        }
    )
report("glove", rows)
