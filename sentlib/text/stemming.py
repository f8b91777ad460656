"""Stems and lemmas: Snowball and simplemma, and our own rules where Snowball has none."""

from collections.abc import Callable

import Stemmer

from sentlib.errors import InputError

_SHORTEST_STEM = 3
# Endings are written without ë, which many people type as e.
_ALBANIAN_INFLECTIONS = """
    ojshin ojshim ojshit onte onin onim onit uakam uam uat uan uar uara ojme ojne oni oja oje oj on
    oi ohem ohesh ohet ohemi oheni ohen ohej oheshin ohesha ova ove
    eve ave ive uve ve eshte esh ash et at it ut in un en es se ne te ja je ia a e i u
"""
_ALBANIAN_DERIVATIONS = "isht shem shm esi esir im uar"


def _strip_longest(word: str, endings: str) -> str:
    fitting = [
        ending
        for ending in endings.split()
        if word.endswith(ending) and len(word) - len(ending) >= _SHORTEST_STEM
    ]
    return word.removesuffix(max(fitting, key=len, default=""))


def stem_albanian(word: str) -> str:
    """Drop one ending of case, number or person, then one that derives a word class.

    >>> [stem_albanian(word) for word in ["punë", "puna", "punës", "punojmë", "punuar"]]
    ['pun', 'pun', 'pun', 'pun', 'pun']
    """
    plain = word.replace("ë", "e").replace("ç", "c")
    return _strip_longest(_strip_longest(plain, _ALBANIAN_INFLECTIONS), _ALBANIAN_DERIVATIONS)


def stemmer(lang: str) -> Callable[[str], str]:
    if lang == "sq":
        return stem_albanian
    try:
        # Snowball's newer Dutch rules strip "ge", and so turn "genieten" (enjoy) into "niet" (not).
        snowball = Stemmer.Stemmer("dutch_porter" if lang == "nl" else lang)
    except KeyError:
        raise InputError(f"There is no stemmer for {lang!r}. Pass stem=False.") from None
    return lambda word: snowball.stemWord(word) or word


def lemmatizer(lang: str) -> Callable[[str], str]:
    import simplemma

    try:
        simplemma.lemmatize("a", lang=lang)
    except ValueError:
        raise InputError(f"There are no lemmas for {lang!r}. Use stem=True instead.") from None

    def lemma(word: str) -> str:
        found = simplemma.lemmatize(word, lang=lang)
        return found.lower() if word.islower() else found

    return lemma
