"""Tells an English sentence that gives an instruction from one that describes."""

import re

_VERBS = """
    access add adhere aim annotate apply ask assert avoid be begin break bump cache call capitalize catch change check
    choose clean close comment commit compose configure confirm conform consider consult convert cover create declare
    default define delete derive describe design disable document eliminate emit employ enable encapsulate end enforce
    ensure escape exclude explain export expose extend extract fail favor favour fetch fix focus follow format
    generate give group guard handle implement import include indent inherit inject isolate keep label lead leave let
    leverage limit link lint list load log maintain make mark match memoize mention minimize mirror mock move name
    omit optimize order organize parse pass persist pin place prefer prefix preserve prevent prioritize propagate
    protect provide push put query raise read record reduce refactor reference regenerate register reject rely remove
    rename render replace report require reserve resolve respect restrict return reuse review run sanitize scope
    search send separate set show sign skip sort specify split start state stay stick stop store strive structure
    submit target test think throw treat try understand update use utilize validate verify wait wrap write
"""
_NOT_AN_OBJECT = r"(?:is|are|was|were|has|have|can|will|lives?|for|of)\b|(?:\w+ )?(?:is|are|live|lives|can)\b"
_ADVERB = r"(?:(?:please|also|then|only|just|first|instead|[a-z]{3,}ly),? )*"
_KNOWN_VERB = rf"(?:{'|'.join(_VERBS.split())}) (?!{_NOT_AN_OBJECT})"
_VERB_BY_ENDING = r"[a-z]{2,}(?:ate|i[sz]e|ify) (?:the|an?|all|any|each|every|your) "
_IMPERATIVE = re.compile(rf"{_ADVERB}(?:{_KNOWN_VERB}|{_VERB_BY_ENDING})", re.I)
_PROHIBITION = r"(?:never|do not|don'?t|avoid|no(?! need| longer)|must not)\b"
_STRONG_OPENING = re.compile(
    rf"{_ADVERB}(?:{_PROHIBITION}|always\b|prefer\b|only use\b|use only\b|make sure\b)"
    r"|we (?:always|never|prefer|avoid|do not|don'?t)\b",
    re.I,
)
_MODAL = re.compile(
    r"(?<!that )(?<!which )\b(?:must|shall|should(?:n'?t)?)\b|\bbelongs? in\b"
    r"|\b(?:(?:is|are) (?:strictly )?(?:forbidden|banned|prohibited|mandatory|preferred)"
    r"|(?:is|are) not (?:allowed|permitted)|required for (?:all|every))\b"
    r"|^(?:all|every|each|new|any)\b.* (?:needs?|requires?|go(?:es)?|belongs?) ",
    re.I,
)
_STRICT = re.compile(
    r"\b(?:never|always|must|do not|don'?t|forbidden|banned|prohibited|mandatory|required)\b|^no ", re.I
)
_CONDITION = re.compile(
    r"(?:when(?:ever)?|if|before|after|for|in|on|unless|where|while|once|to|with)\b[^,:]*[,:] ", re.I
)
_LATER_CLAUSE = re.compile(r"(?:[;:]|,(?: so| and| but)?| [-–—]+|—) ?")
_CODE = re.compile(r"`[^`]*`")
_POINTER = re.compile(
    rf"{_ADVERB}(?:see|refer to|check out|read more|(?:read|check|review) (?:\S+ ){{1,3}}for)\b|you are (?:an?|the)\b",
    re.I,
)
_BACK_REFERENCE = re.compile(
    r"(?:it|this(?! (?:repo|project|code))|that|these|those|they|otherwise|instead|then|e\.g|for example|exception)\b"
    rf"|(?:{_PROHIBITION} |always )?\w+ (?:it|them|this|that|these|those|so)\b",
    re.I,
)


def is_directive(sentence: str) -> bool:
    """Tell whether a sentence says what to do, or what not to."""
    text = _prose(sentence)
    if text.endswith("?") or _POINTER.match(text):
        return False
    condition = _CONDITION.match(text)
    openings = [text, *(text[mark.end() :] for mark in re.finditer("[,:] ", text) if condition)]
    return is_emphatic(sentence) or any(map(_IMPERATIVE.match, openings))


def is_emphatic(sentence: str) -> bool:
    """Tell whether a sentence has a word that only a rule has, such as "never", "prefer" or "must"."""
    text = _prose(sentence)
    later = (text[mark.end() :] for mark in _LATER_CLAUSE.finditer(text))
    # "No" opens a rule, but after a comma it usually describes: "fast, no dependencies".
    clauses = [text, *(clause for clause in later if not clause.lower().startswith("no "))]
    return not text.endswith("?") and bool(_MODAL.search(text) or any(map(_STRONG_OPENING.match, clauses)))


def is_strict(sentence: str) -> bool:
    return bool(_STRICT.search(_prose(sentence)))


def opens_emphatically(sentence: str) -> bool:
    return bool(_STRONG_OPENING.match(_prose(sentence)))


def refers_back(sentence: str) -> bool:
    """Tell whether a sentence means nothing without the one before it."""
    return bool(_BACK_REFERENCE.match(_prose(sentence)))


def _prose(sentence: str) -> str:
    return re.sub(r"^[\W\d]+", "", _CODE.sub("CODE", sentence.replace("’", "'")))
