"""Tells the prompts that set a session a task from those that only steer it. It knows English only."""

import re
from enum import Enum, auto


class PromptKind(Enum):
    GO_ON = auto()
    """As in "continue" or "what's next?"."""
    LOOK_BACK = auto()
    """As in "where did we leave off?"."""
    ASSENT = auto()
    ASIDE = auto()
    """Thanks, a greeting, or an order to commit: it leaves the work as it stands."""
    QUESTION = auto()
    REQUEST = auto()


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_MAX_STEERING_WORDS = 25
_FILLER = _words(
    "a about again agent ah all alright also am and any anything are as at back be can claude codex could cursor d did "
    "do does for from gemini get good got great had has have hello here hey hi i in is it its just k know let lets ll "
    "m me morning much my nice now of off oh ok okay on our perfect please pls quick quickly re right s so sorry still "
    "tell thank thanks that the them then there these things this those to up us ve was we well were what whats where "
    "which will with would yeah yep yes you your"
)
_OF_RESUMING = _words(
    "along been before branch bring carry catch chat continue continuing conversation doing done earlier ended far "
    "finish finished friday give go going happened how job keep last leave left middle next night outstanding pick "
    "previous previously prior proceed progress recap remaining remains remember remind rest resume session speed "
    "stand started state status step steps stop stopped summarise summarize summary task tasks time todo unfinished "
    "through walk week work worked working yesterday "
    "break coding forget forgot implementation implementing lunch need should today"
)
_OF_ASSENT = _words("ahead both fine go it no option proceed retry sounds sure try y 1 2 3")
_OF_ASIDES = _words(
    "amend awesome branch bye change changes cheers commit cool create day done draft enough everything git later lgtm "
    "looks make message new night open pause pr pull push request see stage stop suggest thx today tomorrow work works"
)
_GO_ON = re.compile(
    r"\b(?:continue|resume|proceed|carry on|go on|keep (?:going|working)|pick (?:\w+ ){0,2}up|finish"
    r"|back to (?:work|it)|what(?:s| s| is)? (?:next|left|remaining|remains|now)|now what|next steps?"
    r"|what (?:\w+ ){1,4}(?:do|work on) (?:next|now|today))\b"
)
_LOOK_BACK = re.compile(
    r"\b(?:(?:leave|left) off?|where (?:were|was|are|am) (?:we|i)|where (?:\w+ ){1,3}(?:stop|stopped|stand|were|get to)"
    r"|what (?:\w+ ){0,2}(?:we|i|you) (?:\w+ ){0,4}(?:doing|working|work on)|what (?:did|have) (?:we|i|you) (?:do|done)"
    r"|how far|catch me up|up to speed|recap|the status)\b"
)
_EARLIER_SESSION = re.compile(
    r"\b(?:yesterday|(?:last|previous|earlier|prior) (?:session|time|chat|conversation|night|week))\b", re.IGNORECASE
)
_ABOUT_THE_CODE = re.compile(r"(?:(?:how|what) does|(?:how|where) (?:is|are) (?!we))")
"""As in "how does resume work?"."""
_QUESTION = re.compile(r"(?:what|why|how|where|which|who|when|is|are|does|did|explain)\b")
_WORD = re.compile(r"\w+")


def kind_of(prompt: str) -> PromptKind:
    words = _WORD.findall(prompt[:1000].lower())
    text, rest = " ".join(words), set(words) - _FILLER
    if len(words) <= _MAX_STEERING_WORDS and not _ABOUT_THE_CODE.match(text):
        if rest <= _OF_RESUMING and _GO_ON.search(text):
            return PromptKind.GO_ON
        if rest <= _OF_RESUMING and (_LOOK_BACK.search(text) or names_earlier_session(text)):
            return PromptKind.LOOK_BACK
        if rest <= _OF_ASSENT and (rest or not {"yes", "yep", "yeah", "do", "ok", "okay"}.isdisjoint(words)):
            return PromptKind.ASIDE if {"thanks", "thank"} & set(words) and not rest else PromptKind.ASSENT
        if rest <= _OF_ASIDES:
            return PromptKind.ASIDE
    return PromptKind.QUESTION if _QUESTION.match(text) else PromptKind.REQUEST


def asks_to_resume(prompt: str) -> bool:
    """Return whether the prompt asks for the work in hand, and names no subject that could be searched for."""
    return kind_of(prompt) in (PromptKind.GO_ON, PromptKind.LOOK_BACK)


def names_earlier_session(prompt: str) -> bool:
    return bool(_EARLIER_SESSION.search(prompt))
