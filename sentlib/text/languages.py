"""Negators and stop words. These stop lists hold no negator and no word of opinion."""

import re

from sentlib.errors import InputError

NEGATORS = {
    "en": (
        r"not|no|never|none|nobody|nothing|nowhere|neither|nor|without|hardly|barely|cannot|\w+n't"
        r"|(?:do|does|did|is|was|are|were|has|have|had|ca|wo|ai|could|would|should)nt"
    ),
    "nl": r"niet|nie|geen|nooit|niets|niks|niemand|nergens|noch|zonder|nauwelijks|amper",
    "sq": r"nuk|jo|mos|pa|as|kurr[ëe]|aspak|asgj[ëe]|askush|asnj[ëe]|asnj[ëe]her[ëe]|s'\w+",
    "ne": r"न|छैन|छैनन्|छैनौं|होइन|हैन|होइनन्|थिएन|थिएनन्|भएन|हुँदैन|हुदैन|हुन्न|लागेन|लाग्दैन|नाइँ|बिना",
}

BUT = {"en": "but", "nl": "maar", "sq": "por", "ne": "तर"}
VERY = {
    "en": "very|so+|really|too|super|absolutely|totally|extremely|most",
    "nl": "heel|zeer|erg|echt|super|zo",
    "sq": "shum[ëe]|tep[ëe]r|kaq",
    "ne": "धेरै|साह्रै|अति|एकदम",
}

_STOP_WORDS = {
    "en": """
        a about after again all also am an and any are as at be because been before being between
        both by can could did do does doing during each for from had has have having he he's her
        here hers herself him himself his how i i'd i'll i'm i've if in into is it it's its itself
        just may me might my myself of on once or other our ours out own shall she she's should so
        some such than that that's the their theirs them then there there's these they they're
        this those through to until up us was we we'll we're we've were what when where which
        while who whom why will with would you you'll you're you've your yours yourself
    """,
    "nl": """
        aan al als ben bent bij daar dan dat de deze die dit doen door dus een en er ge gij had
        hadden haar heb hebben hebt heeft hem hen het hier hij hoe hun ie iets ik in is je jij jou
        jouw jullie kan kon kunnen m'n me men met mij mijn moet na naar nog nu of om omdat onder
        ons onze ook op over te toen tot u uit uw van voor waar waren was wat we werd wie wij word
        worden wordt z'n zal ze zich zij zijn zo zo'n zou zullen
    """,
    "sq": """
        ai ajo apo ata atë ate atij ato atyre aty deri dhe disa do duke e edhe është eshte i ia im
        ime ishin ishte iu jam janë jane je jemi jeni jonë ju juaj ka kam kanë kane ke kemi keni
        kësaj kesaj këtë kete këtij ketij këto keto këtu ketu kishte kjo ku kur kush ky me më mbi
        mua na ndaj ndër nder ne në nën nëse nese nga një nje o ose para pas për per po prej që qe
        sa saj se së sepse si te të tek ti tij tim tonë ty tyre u unë une ynë
    """,
    "ne": """
        अनि अब अरु आफ्नो आफू उनका उनको उनले उनी उसको उसले ऊ एउटा एक कि किन कुनै के केही को का की
        गरेका गरेको गर्दै गर्न गर्ने छ छन् छन छु छौं जब जस्तो जुन जो त तथा तपाईं तपाई तिमी तिम्रो ती त्यस
        त्यहाँ त्यही त्यो थिए थियो देखि नि नै पछि पनि बाट भए भएको भनेर भने भन्दा भन्ने भयो म मलाई मा
        मेरो मैले यस यसको यहाँ यही यी यो र रहेको लागि लाई ले वा संग सँग सबै हरु हरू हामी हाम्रो हुन् हुन हुने हो
    """,
}


def language_code(lang: str) -> str:
    """The language alone: "nl" from "nl-BE" or "NL_be"."""
    found = re.fullmatch(r"([a-z]{2,3})(?:[-_].*)?", str(lang).lower())
    if not found:
        raise InputError(f"{lang!r} is not a language code. Use one such as en, nl, sq or ne.")
    return found[1]


def stop_words(lang: str) -> list[str]:
    """Ours for en, nl, sq and ne; Stopwords ISO's for others; none for an unlisted language."""
    lang = language_code(lang)
    if lang in _STOP_WORDS:
        return _STOP_WORDS[lang].split()
    import stopwordsiso

    return sorted(stopwordsiso.stopwords(lang))
