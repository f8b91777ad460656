"""A Wikipedia dump as training text for embeddings."""

import bz2
import itertools
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import ParseError

from sentlib.errors import InputError, require
from sentlib.files import user_path


def read_wikipedia(path: str | Path, articles: int | None = None) -> list[str]:
    """The plain paragraphs of a pages-articles dump (.xml or .xml.bz2), without redirects."""
    wiki = require("gensim.corpora.wikicorpus", "embeddings")

    def texts() -> Iterator[str]:
        with (bz2.open if Path(path).suffix == ".bz2" else open)(user_path(path), "rb") as dump:
            for _, markup, _ in wiki.extract_pages(dump, filter_namespaces=("0",)):
                if markup and not markup.lstrip().startswith("#"):
                    yield wiki.filter_wiki(markup).replace("'''", "").replace("''", "")

    try:
        lines = (line for text in itertools.islice(texts(), articles) for line in text.split("\n"))
        return [line.strip() for line in lines if line.strip() and not line.startswith("=")]
    except (OSError, EOFError, ParseError, ValueError) as error:
        raise InputError(
            f"Cannot read {path} as a Wikipedia dump ({error}). Use a whole pages-articles.xml.bz2."
        ) from error
