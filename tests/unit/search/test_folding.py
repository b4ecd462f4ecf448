"""Optional marks and case do not keep words apart, and other marks do."""

import unicodedata

import pytest

from teamgraph_memory.index.terms import compound_term, split_identifier, terms, words


@pytest.mark.parametrize(
    ("typed", "written"),
    [
        ("ΠΑΡΑΓΓΕΛΙΑ", "παραγγελία"),
        ("ΛΟΓΟΣ", "λόγος"),
        ("ωδη", "ᾠδή"),
        ("iade", "İade"),
        ("IŞIK", "ışık"),
        ("istanbul", "İSTANBUL"),
        ("istanbul", "İstanbul".lower()),
        ("отчет", "Отчёт"),
        ("замок", "за\u0301мок"),
        ("STRASSE", "Straße"),
        ("tieng viet", "Tiếng Việt"),
        ("oyo", "Ọ\u0300yọ\u0301"),
        ("lodz", "Łódź"),
        ("smorrebrod aeble oeuvre", "Smørrebrød æble œuvre"),
        ("dong thorn", "đồng þorn"),
        ("كتب", "كَتَبَ"),
        ("كتاب", "كتـــاب"),
        ("احمد اسلام امن", "أحمد إسلام آمن"),
        ("مدرسه علي", "مدرسة على"),
        ("كتاب", "کتاب"),
        ("2024", "٢٠٢٤"),
        ("میخواهم", "می\u200cخواهم"),
        ("שלום", "שָׁלוֹם"),
        ("בית ספר", "בֵּית־סֵפֶר"),
        ("invoice", "in\u00advo\u200dice"),
        ("क्ष", "क्\u200dष"),
        ("ガス", "ｶﾞｽ"),
        ("葛城", "葛\U000e0100城"),
    ],
)
def test_spellings_of_one_word_have_the_same_terms(typed, written):
    assert terms(typed) == terms(written) == terms(unicodedata.normalize("NFD", written)) != []


@pytest.mark.parametrize(
    ("one", "other"),
    [("мой", "мои"), ("її", "іі"), ("काम", "कम"), ("कुल", "कल"), ("ปู", "ปี"), ("ガス", "カス"), ("ཀི", "ཀུ")],
)
@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_marks_that_are_not_optional_keep_words_apart(one, other, form):
    assert terms(unicodedata.normalize(form, one)) != terms(other)
    assert len(words(unicodedata.normalize(form, one))) == 1


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("получитьОтчёт", ["получить", "отчет"]),
        ("siparişİadesi", ["siparis", "iadesi"]),
        ("größeÄndern", ["grosse", "andern"]),
        ("XMLΑρχείο", ["xml", "αρχειο"]),
        ("_НОВЫЙ__заказ2", ["новый", "заказ", "2"]),
    ],
)
def test_identifiers_are_split_in_every_script(name, expected):
    assert split_identifier(name) == expected


def test_neighbouring_words_meet_the_identifier_that_they_make():
    assert compound_term(["Получить", "отчёт"]) in terms("получитьОтчет")


def test_a_mark_without_a_letter_is_no_word():
    assert words("\u0301 \u064e ـــ ❤\ufe0f") == []
