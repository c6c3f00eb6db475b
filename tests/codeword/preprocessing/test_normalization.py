from hypothesis import given
from hypothesis import strategies as st

from codeword.preprocessing.normalization import normalize_text, replace_surrogates


@given(st.text())
def test_normalize_text_maps_every_character_to_original_span(text):
    mapped = normalize_text(text)
    spans = [mapped.get_original_span(index, index + 1) for index in range(len(mapped.text))]
    assert spans == sorted(spans)
    assert all(0 <= start < end <= len(text) for start, end in spans)


@given(st.text(st.characters(exclude_categories=[])))
def test_normalize_text_returns_valid_unicode_without_control_characters(text):
    normalized = normalize_text(replace_surrogates(text)).text
    assert not any(byte < 0x20 for byte in normalized.encode())
