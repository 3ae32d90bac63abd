"""The English words that have a part in comparing answers."""


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def _table(pairs: str) -> dict[str, str]:
    return dict(pair.split("=") for pair in pairs.split())


def _counted(words: str, start: int, step: int = 1) -> dict[str, int]:
    return {word: start + step * place for place, word in enumerate(words.split())}


SILENT = _set("a an the and do does did")
MINOR = _set("of in at on for as is are was were be it its his her their that which")
RANKS = _set(
    "mr mrs ms miss doctor sir dame lord lady professor president king queen saint general captain "
    "pope emperor senator reverend junior senior mbe obe cbe phd fc inc ltd company corporation "
    "club team river mount mountain island ocean sea lake desert language family dynasty empire"
)
"""Titles, and words that say what kind of thing a name is. They are often left out."""
OPENERS = _set("by all yes so then but today now this with from to when while both answer final")
HARMLESS = MINOR | OPENERS | RANKS
"""Words that may stand beside a name without making it another."""
KINDS_OF = _set(
    "city town state country republic kingdom continent region book gospel year month age"
)
ROUGHLY = _set("about around approximately roughly")
DIRECTIONS = _set(
    "not no never without non nor than to from into before after above below over under more less "
    "increase decrease higher lower up down left right cause only or against by "
    "yes true false wrong high low rise fall"
)
QUALIFIERS = _set(
    "non anti semi pre post sub ex vice half quasi pseudo un very partially partly somewhat mostly "
    "slightly strongly new north south east west northern southern eastern western upper lower "
    "central great little port fort san minus negative"
)
"""Words that make another thing of the one that follows."""

SPELLINGS = _table(
    "%=percent $=dollar £=pound €=euro °=degree st=saint mt=mount dr=doctor prof=professor "
    "jr=junior sr=senior corp=corporation dept=department univ=university ave=avenue vs=versus "
    "bce=bc km=kilometer cm=centimeter kg=kilogram ft=foot feet=foot lb=pound lbs=pound "
    "tv=television cannot=not grey=gray men=man women=woman children=child mice=mouse teeth=tooth "
    "beneath=below under=below underneath=below"
)
ACRONYMS = {
    "US": "united states",
    "USA": "united states",
    "UK": "united kingdom",
    "UN": "united nations",
    "EU": "european union",
    "USSR": "soviet union",
    "UAE": "united arab emirates",
    "NYC": "new york city",
    "WWI": "world war 1",
    "WWII": "world war 2",
}
NICKNAMES = _table(
    "bill=william billy=william bob=robert bobby=robert dave=david dick=richard jim=james "
    "jimmy=james joe=joseph mike=michael nick=nicholas steve=stephen steven=stephen ted=edward "
    "tom=thomas tony=anthony andy=andrew charlie=charles johnny=john liz=elizabeth"
)
CARDINALS = _counted(
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen",
    0,
) | _counted("twenty thirty forty fifty sixty seventy eighty ninety", 20, 10)
ORDINALS = _counted(
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth "
    "fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth",
    1,
) | _counted("twentieth thirtieth fortieth fiftieth sixtieth seventieth eightieth", 20, 10)
SCALES = {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
MONTHS = (
    _counted("january february march april may june july august september october november", 1)
    | _counted("jan feb mar apr may jun jul aug sep oct nov dec", 1)
    | {"december": 12, "sept": 9}
)
