"""Recognises a lasting rule in an English correction as people type it, and words it as a rule."""

import re
from itertools import islice
from typing import NamedTuple

_TOLD = (
    r"(?:(?:like|as) )?(?:didn'?t )?i(?:'?ve| have)? (?:already |just |literally )?"
    r"(?:told (?:you|u)|tell (?:you|u)|said|asked (?:you|u)|mentioned|keep (?:telling (?:you|u)|saying))"
    r"|told (?:you|u)"
)
_OFTEN = r"(?: (?:this|that)\b(?! \w+ (?:is|are)\b))?(?: (?:before|already|earlier|twice|(?:like )?\w+ times))*"
_REPEATED = re.compile(
    rf"\bhow many (?:more )?times(?: (?:do|must) i (?:have to |need to )?(?:tell (?:you|u)|say){_OFTEN})?"
    r"|\b(?:(?:this is|that'?s|it'?s|for) )?(?:the )?"
    r"(?:second|third|fourth|fifth|\d+(?:nd|rd|th)|\w+[dhn]th|(?<=for the )last) time(?: now| today)?"
    rf"(?: i(?:'?m| am|'?ve| have)? (?:saying|said|telling|told|asking|asked)(?: you| u)?{_OFTEN})?"
    rf"|\b(?:{_TOLD}){_OFTEN}\b|\bwe(?:'?ve| have)? (?:been over|talked about|discussed) this\b"
    r"|\b(?:you|u) did it again\b|(?:^|(?<=[,.!] ))(?:once |yet )?again\b|\bagain(?=[.!]*$)",
    re.I,
)
_SWEARING = re.compile(
    r"\b(?:the (?:hell|heck|fuck)|f[u*]+c?king?|freaking|frigging|effing|bloody|(?:god ?)?damn(?:ed)?(?! it)) ",
    re.I,
)
_INTERJECTION = re.compile(
    r"\b(?:dude|bro|bruh|ffs|wtf|omg|ugh+|argh+|smh|lol|jfc|jesus(?: christ)?|seriously|please|pls|plz|c'?mon"
    r"|(?:god ?)?dam[mn] ?it|for the love of \w+|for \w+'?s? sake)\b"
    r"|^(?:(?:man|mate|yo|hey|nope|nah|ok(?:ay)?|so|and|also|yes|remember(?! to)|look|fuck|shit)\b[,:]? *|no[,:] *)+",
    re.I,
)
_CLAUSE_START = re.compile(r"^|(?:[,;:]| [-–—]+| but| so| and) +")
_MAX_CLAUSES = 8
_CONJUNCTION = re.compile(r"^(?:but|so|and) ", re.I)
_TEMPORARY = re.compile(
    r"\b(?:yet|for now|this (?:time|one|run|change|pr|task)|right now|today|tonight|until|maybe|might|perhaps"
    r"|for (?:a|the) (?:sec|second|minute|moment|bit|while)|temporarily)\b",
    re.I,
)
_GENERAL = re.compile(
    r"\b(?:ever|always|anywhere|everywhere|any ?more|in (?:this|our) (?:repo|repository|project|code ?base|team))\b",
    re.I,
)
_VAGUE = r"(?!(?:it|this|that|these|those|them|me|so)\b)"
# These are about the task at hand or the conversation, and not about how code is written.
_TASK_ACTIVITY = (
    r"(?!(?:work|runn|look|try|think|talk|debugg|search|investigat|wait|fail|crash|gett|go|do|process|execut|read"
    r"|explor|stopp|sav|every|any|some|no)(?:th)?ing\b)"
)
_HABIT = rf"{_TASK_ACTIVITY}\w+ing\b(?! (?:it|this|that|these|those|them)\b)"
_CONVENTION_VERB = r"(?:use|prefer|keep|put|write|name|import|wrap|prefix|follow|stick (?:to|with)|only use)"
_NOT_CONTENT = r"(?!(?:questions?|changes?|errors?|work|edits?|comments? from|tests? needed|ideas?|needs?|way)\b)"
_NAME = r"(?!(?:now|later|this|that|it|here|there|me|you)\b)`?[@a-z][\w./@+-]*`?"
_DO_NOT = r"(?:don'?t|do not|not to)"
_YOU = r"(?:you|u)"


class _Form(NamedTuple):
    pattern: str
    """Matched from the start of a clause to the end of its sentence."""
    title: str
    needs_emphasis: bool = False
    """It could be a one-off instruction, so the speaker must also say that it is a repeat or holds everywhere."""


_FORMS = (
    _Form(rf"(?:why (?:do|did) )?{_YOU} (?:keep|always) (?:on )?forget(?:ting)? to (.+)", r"Always \1"),
    _Form(rf"(?:why (?:do|did) )?{_YOU} (?:keep|always) (?:on )?forget(?:ting)? (?:about )?(.+)", r"Never forget \1"),
    _Form(rf"(?:why do )?{_YOU} never (?!said|told|\w+ed\b)(\w+ .+)", r"Always \1"),
    _Form(rf"(?:why do )?{_YOU} always (?!\w+ed\b)(\w+ {_VAGUE}.+)", r"Do not \1"),
    _Form(rf"(?:why (?:do|did) )?{_YOU} keep (?:on )?({_HABIT}.*)", r"Stop \1"),
    _Form(rf"(?:why are {_YOU}|{_YOU}(?:'?re| are)) (?:still|always|constantly) ({_HABIT} .+)", r"Stop \1"),
    _Form(
        rf"(?:(?:can|could|would|will) {_YOU} |{_YOU} (?:need|have) to |to |just )?(?:stop|quit) ({_HABIT}.*)",
        r"Stop \1",
    ),
    _Form(r"(?:enough|stop it|stop|cut it out|knock it off) with (?:all )?(?:the )?(.+)", r"No \1"),
    _Form(rf"no more {_NOT_CONTENT}(.+)", r"No \1"),
    _Form(rf"i (?:don'?t|do not|never) (?:ever )?want to see (?:any more |any |another )?{_VAGUE}(.+)", r"No \1"),
    _Form(rf"i hate (?:it )?when {_YOU} (\w+ {_VAGUE}[^,]+).*", r"Do not \1"),
    _Form(rf"we {_DO_NOT} (?:ever )?(?:use|do) {_VAGUE}(.+)", r"Do not use \1"),
    _Form(rf"we {_DO_NOT} ((?:allow|write|put|commit|mock|import) {_VAGUE}.+)", r"Do not \1"),
    _Form(r"we (?:only |always )?(use|prefer) (.+?),? (?:not|never|instead of|rather than) (.+)", r"\1 \2, not \3"),
    _Form(r"we (?:only use|use only) (.+)", r"Use only \1"),
    _Form(rf"(?:just )?use ({_NAME}),? (?:not|never|instead of|rather than) ({_NAME})", r"Use \1, not \2"),
    _Form(rf"{_VAGUE}((?:\S+ ){{1,3}}(?:is|are) (?:banned|forbidden|off[ -]limits)(?: here| in .+)?)", r"\1"),
    _Form(r"(?:our|the team'?s?) (?:convention|rule|policy|standard) is (?:to |that )?(.+)", r"\1"),
    _Form(r"in (?:this|our) (?:repo|repository|project|code ?base),? we (?!have|are|don|do not)(\w+ .+)", r"\1"),
    _Form(rf"((?:every time|whenever|each time) {_YOU} .+)", r"\1"),
    _Form(rf"{_DO_NOT} (?:ever )?(?!worry|bother|know|think|care|understand)(\w+ {_VAGUE}.+)", r"Do not \1", True),
    _Form(rf"no {_NOT_CONTENT}{_VAGUE}(?!(?:the|i|no|not)\b)(\S+(?: \S+){{0,7}})", r"No \1", True),
    _Form(rf"(?:to |we )?({_CONVENTION_VERB} {_VAGUE}.+)", r"\1", True),
    _Form(r"(?:to )?(\w+ .+ (?:before|after) \w+ing\b.*)", r"\1", True),
    _Form(rf"({_NAME}),? not ({_NAME})", r"Use \1, not \2", True),
    _Form(rf"{_VAGUE}((?:\S+ ){{1,3}}(?:is|are) not allowed\b.*)", r"\1", True),
    _Form(rf"{_VAGUE}((?:\S+ ){{0,2}}\w+s (?:go|belong|live|must|should|need to|have to) .+)", r"\1", True),
)
_COMPILED = [(re.compile(form.pattern, re.I), form) for form in _FORMS]
_REPLACEMENT = re.compile(
    rf"Stop using (?P<old>.+?),? (?:(?:and |just |we )?use (?P<new>.+?)(?: instead| only)?|(?P<only>{_NAME}) only)",
    re.I,
)
_TRAILING_EMPHASIS = re.compile(r"(?:,? (?:ever|always|any ?more|here|ok(?:ay)?|thanks|thx))+$", re.I)


def says_it_is_a_repeat(text: str) -> bool:
    """Tell whether the speaker says that they have said this before, as in "I told you" or "again"."""
    return bool(_REPEATED.search(_plain(text)))


def without_outbursts(sentence: str) -> str:
    """Remove swearing, forms of address and complaints about having to repeat oneself."""
    plain = _plain(sentence)
    text = _REPEATED.sub(",", _INTERJECTION.sub(" ", _SWEARING.sub("", plain)).strip())
    text = re.sub(r"\s*,[\s,:]*(?=\s|$)", ",", " ".join(text.split()))
    return re.sub(r"^[\s,:;!-]+|[\s,;.!-]+$", "", text)


def correction_title(sentence: str, is_repeat: bool) -> str | None:
    """Return the rule that a sentence without outbursts states, or None if it may concern only the task at hand."""
    if _TEMPORARY.search(sentence):
        return None
    is_emphatic = is_repeat or bool(_GENERAL.search(sentence))
    is_question = sentence.endswith("?")
    text = sentence.rstrip("?!. ")
    for start in islice(_CLAUSE_START.finditer(text), _MAX_CLAUSES):
        clause = _CONJUNCTION.sub("", text[start.end() :])
        if is_question and not (is_repeat or re.match(r"why|can|could|would|will", clause, re.I)):
            continue
        for pattern, form in _COMPILED:
            if (is_emphatic or not form.needs_emphasis) and (found := pattern.fullmatch(clause)):
                return _as_rule(found.expand(form.title))
    return None


def _as_rule(title: str) -> str:
    title = _TRAILING_EMPHASIS.sub("", title)
    if found := _REPLACEMENT.fullmatch(title):
        return f"Use {found['new'] or found['only']}, not {found['old']}"
    return re.sub(r"(?i)^Stop using\b", "Do not use", title)


def _plain(text: str) -> str:
    text = text.replace("’", "'")
    return text.lower() if text.isupper() else text
