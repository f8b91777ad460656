"""A report on a user's posts: one page, whose pieces also show in a notebook."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sentlib.data import columns
from sentlib.data.values import time_zone
from sentlib.errors import InputError, unknown
from sentlib.files import write_text
from sentlib.models.predicting import fitted_model, predict, word_effects
from sentlib.models.screening import NO_TEXT, has_text
from sentlib.report import clouds, pages, shares
from sentlib.report.style import picture
from sentlib.text import patterns
from sentlib.text.column import as_column
from sentlib.text.repeats import repeat_groups
from sentlib.text.tokens import index_tokens

MOST_CLASSES, MOST_GROUPS, EXAMPLES = 20, 15, 3


@dataclass
class Piece:
    title: str
    note: str = ""
    picture: bytes | None = field(default=None, repr=False)
    table: pd.DataFrame | None = None
    examples: list[dict[str, Any]] = field(default_factory=list)

    def _repr_html_(self) -> str:
        return pages.render("piece.html", piece=self)


@dataclass
class Report:
    """Its `pieces` may be: shares, timeline, groups, clouds, hashtags, emoji and examples."""

    title: str
    notes: list[str]
    pieces: dict[str, Piece]

    def __getitem__(self, name: str) -> Piece:
        if name not in self.pieces:
            raise unknown("piece of this report", name, self.pieces)
        return self.pieces[name]

    def _repr_html_(self) -> str:
        return "".join(piece._repr_html_() for piece in self.pieces.values())

    def save(self, path: str | Path) -> None:
        """One HTML file that needs no other, and holds no script."""
        write_text(Path(path), pages.render("report.html", **vars(self)))


def _percentages(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(
        **{name: table[name].map("{:.1%}".format) for name in ("share", "low", "high")}
    )


def _top_tokens(tokens: Any, labels: pd.Series, pattern: str, name: str) -> Piece | None:
    chosen = tokens.keep(tokens.matches(pattern))
    if not len(chosen.ids):
        return None
    uses = pd.DataFrame({"id": chosen.ids, "row": chosen.rows()}).drop_duplicates()
    uses = uses[uses["id"].isin(uses["id"].value_counts().index[:10])]
    table = pd.crosstab(tokens.words.to_numpy()[uses["id"]], labels.to_numpy()[uses["row"]])
    table = table.assign(**{"all posts": table.sum(axis=1)}).sort_values(
        "all posts", ascending=False
    )
    table = table.rename_axis(index=name, columns=None).reset_index()
    return Piece(f"Top {name}", "The number of posts that use each one.", table=table)


def _examples(posts: pd.DataFrame, model: Any, distinctive: pd.DataFrame) -> Piece:
    examples = []
    for label, own in posts.groupby("label"):
        own = (
            own.nlargest(50, "confidence")
            if "confidence" in own
            else own.sample(min(50, len(own)), random_state=0)
        )
        for text in own["text"].iloc[
            np.unique(repeat_groups(own["text"]), return_index=True)[1][:EXAMPLES]
        ]:
            if model is None:
                weights = distinctive[label]
                effects = [
                    (word, weights.get(word, 0)) for word in index_tokens(text).lists()[0][:80]
                ]
            else:
                effects = word_effects(text, model, label)
            strongest = sorted(dict(effects).items(), key=lambda effect: -effect[1])[:4]
            words = [word for word, effect in strongest if effect > strongest[0][1] / 4 > 0]
            examples.append({"label": label, "text": text[:600], "words": words})
    note = (
        "Posts of each class, with those of their words that are most typical of it."
        if model is None
        else "The model's surest posts, with the words whose removal would weaken its answer most."
    )
    return Piece("Example posts", note, examples=examples)


def _predicted(posts: pd.DataFrame, model: Any, lang: str | None, notes: list[str]) -> pd.DataFrame:
    found = predict(posts["text"], model, lang=lang)
    notes.append("The labels are a model's predictions.")
    unread = found.attrs["unlabelled"].items()
    notes += [
        f"{count:,} posts {why}, and got no label." for why, count in unread if why != NO_TEXT
    ]
    return posts.assign(label=found["sentiment"], confidence=found.iloc[:, 1:].max(axis=1))


def _with_own_labels(posts: pd.DataFrame, notes: list[str]) -> pd.DataFrame | None:
    posts = posts.drop(columns="confidence", errors="ignore")
    if "label" in posts and posts["label"].notna().any():
        notes.append("The labels came with the posts.")
        return posts
    if columns.our_predictions(list(map(str, posts.columns))):
        notes.append("The labels are a model's predictions, made earlier.")
        return posts.assign(label=posts["sentiment"].replace("", None))
    return None


def _usable(posts: pd.DataFrame, retweets: bool, notes: list[str]) -> pd.DataFrame:
    is_retweet = posts["text"].str.match(r"RT @\w")
    if "is_retweet" in posts:
        is_retweet |= posts["is_retweet"].astype(str).str.lower().isin(["true", "1"])
    notes.append(f"{is_retweet.sum():,} retweets are {'included' if retweets else 'left out'}.")
    posts = posts if retweets else posts[~is_retweet]
    usable = has_text(as_column(posts["text"])) & posts["label"].notna()
    notes.append(
        f"{usable.sum():,} posts are counted; {(~usable).sum():,} have no text or no label."
    )
    if not 0 < (classes := posts["label"][usable].nunique()) <= MOST_CLASSES:
        raise InputError(
            f"A report needs 1 to {MOST_CLASSES} classes, not {classes}. Check the label column."
        )
    return posts[usable]


def make_report(
    posts: pd.DataFrame,
    model: Any = None,
    *,
    by: str | None = None,
    timezone: str = "UTC",
    retweets: bool = True,
    lang: str | None = None,
    title: str = "Sentiment report",
) -> Report:
    """Describe a table from `read`: by `model`, or else by its labels, or else by `fast`."""
    zone, notes = time_zone(timezone), list[str]()
    names = {str(name).lower(): name for name in posts}
    for needed in filter(None, ["text", by]):
        if needed.lower() not in names:
            raise unknown("column", needed, posts.columns)
    posts = posts.reset_index(drop=True).assign(text=as_column(posts[names["text"]]).to_pandas())
    groups = posts[names[by.lower()]] if by else None
    if model is not None or (labelled := _with_own_labels(posts, notes)) is None:
        model = fitted_model(model)
        labelled = _predicted(posts, model, lang, notes)
    posts, lang = _usable(labelled, retweets, notes), lang or "en"
    labels, pieces = posts["label"], dict[str, Piece | None]()

    overall = shares.shares(labels, pd.Series("all posts", posts.index))
    note = (
        "The 95% intervals cover the luck of sampling these posts. They leave out the model's own "
        "error, or the labellers', which is often larger."
    )
    pieces["shares"] = Piece(
        "Class shares",
        note,
        picture(shares.bars(overall)),
        _percentages(overall).drop(columns="group"),
    )
    if "created_at" in posts and posts["created_at"].notna().any():
        times = pd.to_datetime(posts["created_at"], utc=True).dropna().dt.tz_convert(zone)
        starts, period = shares.periods(times)
        drawn = picture(shares.timeline(shares.shares(labels, starts), period, timezone))
        note = f"By {period}, time zone {timezone}. {len(posts) - len(times):,} posts have no date."
        pieces["timeline"] = Piece("Over time", note, drawn)
    if groups is not None:
        groups = groups[posts.index].astype(str).str.strip().replace("", None).fillna("(blank)")
        largest = groups.where(
            groups.isin(groups.value_counts().index[:MOST_GROUPS]), "(all others)"
        )
        table = shares.shares(labels, largest)
        pieces["groups"] = Piece(f"By {by}", "", picture(shares.bars(table)), _percentages(table))

    distinctive = clouds.distinctive_words(posts["text"], labels, lang)
    weights = {label: clouds.ranked(distinctive[label]) for label in distinctive}
    note = "Size shows how much more a class uses a word than the others do."
    if not any(map(len, weights.values())):
        weights, note = (
            {"all posts": clouds.word_counts(posts["text"], lang)},
            "Size shows frequency.",
        )
    if any(map(len, weights.values())):
        pieces["clouds"] = Piece("Words", note, picture(clouds.draw_clouds(weights, max_words=50)))
    tokens = index_tokens(posts["text"])
    pieces["hashtags"] = _top_tokens(tokens, labels, patterns.whole(patterns.HASHTAG), "hashtags")
    pieces["emoji"] = _top_tokens(tokens, labels, patterns.whole(patterns.EMOJI), "emoji")
    pieces["examples"] = _examples(posts, model, distinctive)
    return Report(title, notes, {name: piece for name, piece in pieces.items() if piece})
