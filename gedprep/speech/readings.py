"""How a written English word may be read aloud."""

import re
from itertools import islice, product

from gedprep.text.tokenizer import fold

MAX_READINGS = 6

Reading = tuple[str, ...]

_PIECE = re.compile(
    r"(?P<hour>[012]?\d):00(?![\d:])"
    r"|(?P<currency>[$£€])?(?P<number>\d+(?:,\d{3})*(?:\.\d+)?)(?P<suffix>(?:st|nd|rd|th|'?s)(?![a-z]))?"
    r"|[^\W\d_]+(?:'[^\W\d_]+)*|[%&+@$£€]"
)
_SYMBOLS = {"%": "percent", "&": "and", "+": "plus", "@": "at", "$": "dollars", "£": "pounds", "€": "euros"}
_LONGEST_NUMBER = 12


def readings(written: str) -> list[Reading]:
    """The likeliest reading first, each as lower-case words. Punctuation alone has none.

    `1990` gives `nineteen ninety` among others, and `well-known,` gives `well known`.
    """
    pieces = [_piece_readings(piece) for piece in _PIECE.finditer(fold(written).lower())]
    return [sum(choice, ()) for choice in islice(product(*pieces), MAX_READINGS)] if pieces else []


def _piece_readings(piece: re.Match[str]) -> list[Reading]:
    if piece["hour"]:
        hour = _number_readings(str(int(piece["hour"])), "")[0]
        spoken = [f"{hour} o'clock", hour, f"{hour} hundred"]
    elif piece["number"]:
        digits = piece["number"].replace(",", "")
        spoken = _number_readings(digits, piece["suffix"] or "")
        if piece["currency"]:
            spoken = _price_readings(digits, spoken, _SYMBOLS[piece["currency"]])
    else:
        return [(_SYMBOLS.get(piece[0], piece[0]),)]
    return list(dict.fromkeys(tuple(re.findall("[a-z']+", words)) for words in spoken))


def _price_readings(digits: str, amounts: list[str], units: str) -> list[str]:
    whole, _, fraction = digits.partition(".")
    unit = units.removesuffix("s") if whole == "1" else units
    if len(fraction) != 2:
        return [f"{amount} {units if fraction else unit}" for amount in amounts]
    large, small = (_number_readings(part.lstrip("0") or "0", "")[0] for part in (whole, fraction))
    if fraction == "00":
        return [f"{large} {unit}"]
    coins = f"{small} {'pence' if units == 'pounds' else 'cents'}"
    usual = [f"{large} {unit} {small}", f"{large} {small}", f"{large} {unit} and {coins}", f"{large} {unit} {coins}"]
    return [*(usual if whole.strip("0") else [coins]), *(f"{amount} {units}" for amount in amounts)]


def _number_readings(digits: str, suffix: str) -> list[str]:
    from num2words import num2words

    whole, _, fraction = digits.partition(".")
    one_by_one = " ".join("point" if digit == "." else num2words(int(digit)) for digit in digits)
    if len(digits) > _LONGEST_NUMBER:
        return [one_by_one]
    if fraction:
        decimals = " ".join(num2words(int(digit)) for digit in fraction)
        # The second is a price or a time of day.
        return [f"{num2words(int(whole))} point {decimals}", f"{num2words(int(whole))} {num2words(int(fraction))}"]
    if suffix and not suffix.endswith("s"):
        return [num2words(int(whole), to="ordinal")]
    cardinal = num2words(int(whole))
    spoken = [cardinal, cardinal.replace(" and ", " "), re.sub("^one (?=hundred|thousand|million)", "a ", cardinal)]
    if len(whole) == 4:
        spoken.insert(0, num2words(int(whole), to="year"))
    if suffix:
        return [re.sub("y$", "ie", spoken[0]) + "s"]
    by_digit = [one_by_one.replace("zero", "oh"), one_by_one]
    return [*by_digit, cardinal] if whole.startswith("0") else [*spoken, *by_digit]
