"""BiLSTM training against the usual recipe: the same network, every post padded to one length."""

import numpy as np
from harness import report, semeval, timed
from sklearn.metrics import balanced_accuracy_score
from sklearn.utils.class_weight import compute_sample_weight

import sentlib
from sentlib.data.splits import held_out
from sentlib.models.networks import keras

EPOCHS, BATCH, SIZE = 3, 64, 64
train, test = semeval()
classes, codes = np.unique(train.label, return_inverse=True)


def usual():
    tokens = sentlib.tokenize(sentlib.clean(train.text))
    counts = tokens.explode().value_counts()
    ids = {word: n for n, word in enumerate(counts[counts >= 2].index[:20_000], start=2)}
    longest = tokens.map(len).max()

    def rows(posts):
        numbered = [[ids.get(word, 1) for word in post] for post in posts]
        return keras.utils.pad_sequences(numbered, longest, padding="post")

    keras.utils.set_random_seed(0)
    network = keras.Sequential(
        [
            keras.layers.Embedding(len(ids) + 2, SIZE, mask_zero=True),
            keras.layers.Dropout(0.3),
            keras.layers.Bidirectional(keras.layers.LSTM(SIZE)),
            keras.layers.Dense(3, activation="softmax"),
        ]
    )
    network.compile(keras.optimizers.Adam(2e-3), "sparse_categorical_crossentropy")
    padded, held = rows(tokens), held_out(train.text, codes, 0.1)
    best = keras.callbacks.EarlyStopping(patience=EPOCHS, restore_best_weights=True)
    weights = compute_sample_weight("balanced", codes)
    validation = padded[held], codes[held], weights[held]
    options = {"validation_data": validation, "sample_weight": weights[~held]}
    network.fit(padded[~held], codes[~held], BATCH, EPOCHS, 0, [best], **options)
    return lambda texts: classes[
        network.predict(rows(sentlib.tokenize(sentlib.clean(texts))), 256, 0).argmax(axis=1)
    ]


def ours():
    options = {"epochs": EPOCHS, "patience": EPOCHS, "batch_size": BATCH, "units": SIZE}
    return (
        sentlib.make_model("bilstm", class_weight="balanced", **options)
        .fit(train.text, train.label)
        .predict
    )


runs = {"Usual recipe": timed(usual), "`bilstm`": timed(ours)}
report(
    "bilstm",
    [
        {
            "Run": name,
            "Seconds": f"{seconds:.1f}",
            "Ratio": f"{runs['Usual recipe'][0] / seconds:.2f}",
            "Test AvgRec": f"{100 * balanced_accuracy_score(test.label, predict(test.text)):.1f}",
        }
        for name, (seconds, predict) in runs.items()
    ],
)
