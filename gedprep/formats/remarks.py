"""What people write where a correction belongs, when they have none to give."""

import re
from collections.abc import Collection

from rapidfuzz import fuzz

# What R, pandas, databases and spreadsheets write for a missing value.
_NO_VALUE = re.compile(r"NA|<NA>|#?N/A|n/a|NaN|nan|NULL|null|None|\\N|-+|#[A-Z/0]+[!?]")
_ERRORS = r"((grammar|grammatical|spelling) )?(changes?|errors?|mistakes?|corrections?|edits?|issues?|problems?)"
_NO_CHANGE = re.compile(
    rf"(there (is|are) )?no {_ERRORS}( (is |are )?(needed|necessary|required|found|made|detected))?"
    r"|((it|this|that|(the|this) (sentence|text)|sentence|all)( is| s| looks)? |looks )?"
    r"((already|grammatically) )?"
    r"(correct|ok|okay|fine|good|right|perfect|unchanged)( as (it )?is)?"
    r"|(the )?same( as (the )?(source|original|input|above))?|as is|none|nothing( to (change|correct))?|nil|ditto|n c"
    r"|error free|keep|stet|true|yes|richtig|korrekt|keine fehler|correcto|sin (cambios|errores)|aucune erreur|ras"
    r"|没有错误|无错误?|無錯誤|正确|正確|无需修改|修正なし|誤りなし|問題なし|ถูกต้อง"
)
_LONGEST_REMARK = 60


def is_missing(source: str, corrected: str) -> bool:
    return (
        _NO_VALUE.fullmatch(corrected) is not None
        and not _resembles(source, corrected)
        and (" " in source or len(source) > 8)
    )


def plain_phrase(text: str) -> str:
    return " ".join(re.findall(r"[^\s.,;:!?()\[\]'’\"/_。！-]+", text.casefold())) or text.strip()


def is_remark(source: str, corrected: str, phrases: Collection[str] = ()) -> bool:
    """Whether this says that nothing needs to change: by one of `phrases`, a usual wording, or a sign such as ✓."""
    if len(corrected) > _LONGEST_REMARK and not phrases:
        return False
    phrase = plain_phrase(corrected)
    if phrase in phrases:
        return True
    is_sign = (
        not any(map(str.isalnum, corrected)) and sum(map(str.isalpha, source)) > 1 and corrected.strip() not in source
    )
    return is_sign or (_NO_CHANGE.fullmatch(phrase) is not None and not _resembles(source, corrected))


def _resembles(source: str, corrected: str) -> bool:
    return fuzz.ratio(plain_phrase(source), plain_phrase(corrected)) >= 60
