"""English words that say nothing of a text's subject."""


def _word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_FUNCTION_WORDS = _word_set(
    """a about after all also am an and any are as at be been before being both but by can could d did do does
    doing during each for from had has have having he her here hers him his how i if in into is it its ll m me
    might my of on or our re s she should so some such t than that the their them then there these they this those
    to us ve was we were what when where which while who whom whose why will with would you your"""
)
REFERRING = _word_set(
    """it its that thats those them this these one ones same other another again too either instead earlier previous"""
)
"""Pronouns and adverbs whose meaning lies earlier in the conversation."""
FIRST_PERSON = _word_set("me my im ive")
SECOND_PERSON = _word_set("you your youre youve yours yourself u")
_INTERJECTIONS = _word_set("yes yeah yep no nope ok okay oh hey hi hello hm hmm please pls thanks thank thx sorry wow")
_OTHER_CLOSED_CLASSES = _word_set(
    """above actually already always anything anyway arent back because below cant didnt doesnt don dont down else
    enough even ever every everything few here isnt just lets less many maybe more most much must neither never
    none nor not nothing now off once only out over own quite rather really shall something still though through
    under until up very wasnt well whats without wont yet"""
)
_OTHER_STOPWORDS = REFERRING | FIRST_PERSON | SECOND_PERSON | _INTERJECTIONS | _OTHER_CLOSED_CLASSES


def is_function_word(word: str) -> bool:
    return word.casefold() in _FUNCTION_WORDS


def is_stopword(word: str) -> bool:
    """Return whether a word is of a closed class: a function word, or one of those that keep a conversation going."""
    return is_function_word(word) or word.casefold() in _OTHER_STOPWORDS
