"""Chord qualities: the suffix of a chord symbol, and the set of degrees that it names.

Every set of degrees has one canonical suffix, so `M7`, `Δ` and `maj7` are all `maj7`. A thirteenth chord has
the ninth, and has the eleventh only if its third is minor. `2` is `add9`, and `alt` is a dominant seventh
with b9, #9, b5 and #5.
"""

import re
from functools import lru_cache

DEGREE_SEMITONES = {
    "1": 0, "b3": 3, "3": 4, "2": 2, "4": 5, "b5": 6, "5": 7, "#5": 8, "bb7": 9, "b7": 10, "7": 11,
    "b6": 8, "6": 9, "b9": 1, "9": 2, "#9": 3, "11": 5, "#11": 6, "b13": 8, "13": 9,
}  # fmt: skip
"""In the order of `Chord.pitch_classes`. Stored codes are bit masks over this table, so only append to it."""

type Degrees = frozenset[str]

_BASE_DEGREES = {
    suffix: frozenset(("1", *degrees.split()))
    for suffix, degrees in {
        "": "3 5", "m": "b3 5", "7": "3 5 b7", "maj7": "3 5 7", "m7": "b3 5 b7", "6": "3 5 6", "m6": "b3 5 6",
        "dim": "b3 b5", "dim7": "b3 b5 bb7", "5": "5", "69": "3 5 6 9", "m69": "b3 5 6 9",
        "9": "3 5 b7 9", "maj9": "3 5 7 9", "m9": "b3 5 b7 9", "mMaj7": "b3 5 7", "mMaj9": "b3 5 7 9",
        "11": "3 5 b7 9 11", "maj11": "3 5 7 9 11", "m11": "b3 5 b7 9 11",
        "13": "3 5 b7 9 13", "maj13": "3 5 7 9 13", "m13": "b3 5 b7 9 11 13",
        "aug": "3 #5", "dimMaj7": "b3 b5 7", "7alt": "3 b5 #5 b7 b9 #9",
    }.items()
}  # fmt: skip
"""A canonical suffix is one of these, followed by as few modifiers as possible."""
_THIRDS = frozenset(("b3", "3"))
_ENHARMONIC_DEGREES = {
    "b2": "b9", "#2": "#9", "b4": "3", "#3": "4", "#4": "#11", "#6": "b7", "#7": "7", "b11": "3", "#13": "b7",
    "b1": "7", "#1": "b9",
}  # fmt: skip
_NUMBER = "13|11|[2-79]"
_TOKEN_PATTERN = re.compile(
    rf"""(?P<separator>[\s(),.]|/(?=.))
    |(?i:add)\s*(?:(?P<add_major>(?i:maj)|M)7|(?P<add>[b\#+-]?(?:{_NUMBER})))
    |(?i:no|omit)\s*(?P<omit>[b\#]?(?:1[13]?|[2-79])|root)(?:rd|th)?
    |(?i:sus)(?P<sus>24|42|2|4|)
    |(?P<alt>(?i:alt))
    |(?P<major_seventh>[Δ∆△^]|7M(?![a-z\d])|j(?=7))
    |(?P<major>(?i:major|maj|ma(?!dd|lt))|M(?![Ii]))
    |(?P<minor>(?i:minor|min|mi)|m|^-)
    |(?P<half_diminished>[øØh])
    |(?P<diminished>(?i:dim)|[o°º]|^d(?=7?$))
    |(?P<altered>(?:[b\#-]|(?<!^)\+|\+(?=5))(?:13|11|[24569])|[b\#]7)
    |(?P<augmented>(?i:aug)|\+|^a(?=7?$))
    |(?P<number>{_NUMBER})
    |(?P<dominant>dom)""",
    re.VERBOSE,
)


def get_degree_number(degree: str) -> str:
    """Return `degree` without its accidentals."""
    return degree.lstrip("b#")


def normalise_degree(degree: str) -> str:
    """Return the name in `DEGREE_SEMITONES` of a degree such as `#4` or `-9`."""
    degree = degree.replace("+", "#").replace("-", "b")
    return _ENHARMONIC_DEGREES.get(degree, degree)


class _SuffixReader:
    """Applies the tokens of a suffix, from left to right, to a major triad."""

    def __init__(self) -> None:
        self.degrees = {"1", "3", "5"}
        self._seventh = "b7"
        """The seventh that the next 7, 9, 11 or 13 implies."""
        self._has_number = False

    def apply_token(self, kind: str, text: str, is_parenthesised: bool) -> None:
        match kind:
            case "minor":
                self._replace_degrees({"3"}, "b3")
            case "diminished" | "half_diminished":
                self._replace_degrees({"3", "5"}, "b3", "b5")
                self._seventh = "bb7" if kind == "diminished" else "b7"
                self.degrees |= {"b7"} if kind == "half_diminished" else set()
            case "augmented":
                self._replace_degrees({"5"}, "#5")
            case "major":
                self._seventh, self._has_number = "7", False
            case "major_seventh" | "add_major":
                self._seventh = "7"
                self.degrees.add("7")
            case "alt":
                self._replace_degrees({"5", "9"}, "b5", "#5", "b7", "b9", "#9")
            case "sus":
                self._replace_degrees({*_THIRDS}, *(text or "4"))
            case "add":
                self.degrees.add("b7" if text == "7" else normalise_degree(text))
            case "omit":
                altered = {name for name in self.degrees if get_degree_number(name) == text}
                self.degrees -= ({text} & self.degrees or altered) - {"1"}
            case "altered":
                degree = normalise_degree(text)
                self._replace_degrees({get_degree_number(degree)}, degree)
            case "number":
                self._apply_number(text, is_parenthesised and self._seventh != "7")

    def _replace_degrees(self, removed: set[str], *added: str) -> None:
        self.degrees = self.degrees - removed | {*added}

    def _apply_number(self, number: str, is_parenthesised: bool) -> None:
        """The first number stacks thirds up to itself. A later one, or one in parentheses, is only added."""
        is_addition, self._has_number = self._has_number or is_parenthesised, True
        if number == "7":
            self.degrees.add(self._seventh)
        elif number == "5":
            self.degrees -= {"3"} if self.degrees == {"1", "3", "5"} else set()
        elif number == "4" and "b3" not in self.degrees and not is_parenthesised:
            self._replace_degrees({"3"}, "4")
        elif number in ("9", "11", "13") and not is_addition:
            has_eleventh = number == "13" and "b3" in self.degrees
            self.degrees |= {self._seventh, "9", number, *["11"] * has_eleventh}
        elif number != "3":
            self.degrees.add("9" if number == "2" else number)


@lru_cache(maxsize=1024)
def parse_quality(suffix: str) -> Degrees | None:
    """Return the degrees that `suffix` names, or None if it is not a chord suffix."""
    suffix = suffix.replace("♭", "b").replace("♯", "#").replace("\u2212", "-").replace("\u2013", "-")
    suffix = re.sub(r"(?<=[/(,])(5|9|11|13)([+-])(?!\d)", r"\2\1", suffix)  # m7/5- is m7b5.
    reader, index = _SuffixReader(), 0
    while index < len(suffix):
        token = _TOKEN_PATTERN.match(suffix, index)
        if not token or not token.lastgroup:
            return None
        reader.apply_token(token.lastgroup, token[token.lastgroup], suffix[index - 1 : index] == "(")
        index = token.end()
    return frozenset(reader.degrees)


def _list_modifiers(base: Degrees, degrees: Degrees) -> list[str]:
    """Return the tokens that turn `base` into `degrees`."""
    surplus, suspensions, alterations, additions = set(base - degrees), [], [], []
    for degree in (name for name in DEGREE_SEMITONES if name in degrees - base):
        number = get_degree_number(degree)
        if degree in ("2", "4") and "3" in base and not degrees & _THIRDS:
            suspensions.append(f"sus{degree}")
            surplus.discard("3")
        elif degree != number and number not in degrees and number not in ("3", "7"):
            alterations.append(degree)
            surplus.discard(number)
        else:
            additions.append({"7": "addMaj7", "b7": "add7", "bb7": "add6"}.get(degree, f"add{degree}"))
    omissions = [f"no{name}" for name in DEGREE_SEMITONES if name in surplus]
    return suspensions + alterations + additions + omissions


@lru_cache(maxsize=1024)
def format_quality(degrees: Degrees) -> str:
    """Return the canonical suffix of `degrees`."""
    candidates = (
        (suffix, _list_modifiers(base, degrees))
        for suffix, base in _BASE_DEGREES.items()
        if ("bb7" in base) == ("bb7" in degrees) and (suffix != "5" or not degrees & {*_THIRDS, "2", "4"})
    )
    suffix, modifiers = min(
        candidates, key=lambda candidate: sum(1 + 0.5 * token.startswith("no") for token in candidate[1])
    )
    if not suffix and modifiers and modifiers[0][0] in "b#":
        modifiers[0] = f"({modifiers[0]})"  # Cb5 would be a power chord on C flat.
    return suffix + "".join(modifiers)
