import pytest
from hypothesis import given
from hypothesis import strategies as st

from codeword.matching.matcher import TermMatcher, to_term_key

WORDS = ["weed", "coke", "acid", "snow", "pills", "grass", "haze", "speed"]
TERMS = [
    *WORDS,
    "ice",
    "pot",
    "tea",
    "gas",
    "gin",
    "eve",
    "e",
    "og",
    "hard on",
    "xxx",
    "pst",
    "china white",
    "8ball",
    "👌",
    "кокс",
]
MATCHER = TermMatcher(map(to_term_key, TERMS))

OBFUSCATIONS = {
    "ice": ["!ce", "1c3", "|ce", "ісе", "ΙϹΕ", "iiiccee", "1 c 3"],
    "acid": ["@c!d", "4c1d", "a c i d", "ａсｉｄ"],
    "pot": ["po+", "p07", "🅿️🅾️T", "ΡΟΤ", "pօt", "p/o/t"],
    "pills": ["p11l5", "p!11s", "pi||$", "p!llsss"],
    "grass": ["9rass", "6r455", "gra$$"],
    "haze": ["ha2e", "ΗΑΖΕ"],
    "snow": ["SΝOW", "$ n o w", "sηow"],
    "coke": ["соке", "с0ке", "¢oke", "с о к е", "c\u200b0\u200bk\u200bé"],
    "weed": [
        *["ᴡᴇᴇᴅ", "ⓦⓔⓔⓓ", "🅦🅔🅔🅓", "🆆🅴🅴🅳", "⒲⒠⒠⒟", "🇼🇪🇪🇩", "𝐰𝐞𝐞𝐝", "𝔀𝓮𝓮𝓭", "ᎳᎬᎬᎠ", "ᗯᗴᗴᗪ"],
        *["w_e_e_d", "w  e  e  d", "w - e - e - d", "w.e-e_d", "w. e. e. d", "w•e•e•d"],
        *["w🔥e🔥e🔥d", "we🔥ed", "w€€d", "we333d", "wwweeeddd", "w̶e̶e̶d̶", "w" + "e" * 500 + "d"],
    ],
    "china white": ["c h i n a   w h i t e", "c.h.i.n.a. .w.h.i.t.e", "ch1na wh!te"],
    "hard on": ["h4rd 0n", "h@rd-0n"],
    "og": ["ogggg"],
    "e": ["EEEEE"],
    "8ball": ["8b4ll"],
    "👌": ["👌🏽", "👌\ufe0f"],
    "кокс": ["КОКС", "к о к с"],
}


def find_matches(text):
    return [
        (text[candidate.start : candidate.end], candidate.key)
        for candidate in MATCHER.find_candidates(text)
    ]


@pytest.mark.parametrize(
    ("spelling", "key"),
    [(spelling, key) for key, spellings in OBFUSCATIONS.items() for spelling in spellings],
)
@pytest.mark.parametrize("template", ["{}", "İ said: got '{}' today", "who has {}!"])
def test_deobfuscation_matches_term_at_original_span(template, spelling, key):
    assert find_matches(template.format(spelling)) == [(spelling, key)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("w e e d   i c e", ["w e e d", "i c e"]),
        ("w e e d c o k e", ["w e e d", "c o k e"]),
        ("w e e d c.o.k.e i.c.e", ["w e e d", "c.o.k.e", "i.c.e"]),
        ("it's a p o t I think", ["p o t"]),
        ("w33d+c0ke|1ce @w33d", ["w33d", "c0ke", "1ce", "w33d"]),
        ("#ChinaWhite #chinawhite #china_white", ["ChinaWhite", "chinawhite", "china_white"]),
        ("#SmokeWeedDaily #weed420 #WeEd", ["Weed", "weed", "WeEd"]),
    ],
)
def test_deobfuscation_separates_adjacent_terms(text, expected):
    assert [spelling for spelling, _ in find_matches(text)] == expected


@pytest.mark.parametrize(
    "text",
    [
        "a G45 or a 3v3 in room 73a",
        "6in of rain at 9am, 907 in all",
        "t w e e d and s p o t",
        "t e a p o t",
        "Dear XXXXX, PS+ is at x.x.x",
        "pick from P, O, T",
        "#teapot #seaweed #Potter #e3e3e3",
        "sp0tless tw33d, n!ce",
        "открой рот и скажи",
        "🇮🇹 🇩🇪 beat 🇪🇸",
        "pi! it costs €5, or 5€",
    ],
)
def test_deobfuscation_ignores_ordinary_text(text):
    assert find_matches(text) == []


def test_deobfuscation_decodes_all_words_of_fully_obfuscated_post():
    assert MATCHER.preprocess_text("sm0k3d w33d 4nd 20mg c0ke").text == "smoked weed and 20mg coke"


@st.composite
def generate_obfuscated_word(draw):
    word = draw(st.sampled_from(WORDS))
    substitutes = {"e": "3еé", "o": "0оö", "a": "4@а", "i": "1іí", "s": "5$ѕ", "c": "сç"}
    letters = [
        draw(st.sampled_from(letter + letter.upper() + substitutes.get(letter, "")))
        for letter in word
    ]
    separator = draw(st.sampled_from(["", "\u200b", "\xad", " ", ".", "_", " / "]))
    return separator.join(letters), word


@given(st.text(), generate_obfuscated_word(), st.text())
def test_deobfuscation_maps_offsets_of_mixed_obfuscations_in_any_context(
    prefix, obfuscated_word, suffix
):
    spelling, word = obfuscated_word
    prefix += " and somebody over there was openly selling "
    text = f"{prefix}{spelling} to anybody who came walking down the street {suffix}"
    spans = [
        (candidate.start, candidate.end, candidate.key)
        for candidate in MATCHER.find_candidates(text)
    ]
    assert (len(prefix), len(prefix) + len(spelling), word) in spans


@given(st.lists(st.sampled_from([*"weEd3 .#_!$'е🔥🇪\u200b\u0301", "ice", "p o t", "&amp;"])))
def test_deobfuscation_yields_ordered_spans_within_text(segments):
    text = "".join(segments)
    candidates = MATCHER.find_candidates(text)
    offsets = [offset for candidate in candidates for offset in (candidate.start, candidate.end)]
    assert [0, *offsets, len(text)] == sorted([0, *offsets, len(text)])
