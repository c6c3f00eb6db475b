"""Read labels from a JSONL or CSV file."""

from collections.abc import Mapping
from pathlib import Path

import msgspec

from codeword.errors import InputError
from codeword.io.line_reader import Rejected
from codeword.io.record_reader import read_records
from codeword.labels import Label
from codeword.matching.matcher import TermMatcher, to_term_key
from codeword.names import normalize_name
from codeword.preprocessing.normalization import replace_surrogates

_BOOLEANS = {"yes": True, "y": True, "coded": True, "no": False, "n": False, "literal": False}


def read_labels(path: Path) -> list[Label]:
    """Read the labels in `path`, dropping those that a later label overrules.

    Raises:
        InputError: The file has no labels or an invalid row. Skipping rows would bias the metrics.
    """
    labels = []
    for record in read_records(path, ["text", "coded"]):
        if isinstance(record, Rejected):
            raise InputError(str(record))
        line_number, fields = record
        try:
            labels.append(_parse_label(fields))
        except (msgspec.ValidationError, InputError) as error:
            raise InputError(f"{path}, line {line_number}: {error}") from error
    if not labels:
        raise InputError(f"{path} has no labels")
    last_override_indices = {
        label.occurrence_key: index for index, label in enumerate(labels) if label.overrules
    }
    return [
        label
        for index, label in enumerate(labels)
        if index >= last_override_indices.get(label.occurrence_key, 0)
    ]


def _parse_label(raw_fields: Mapping[str, object]) -> Label:
    fields = {name: value for name, value in raw_fields.items() if value not in ("", None)}
    for name in ("coded", "unseen", "category", "meaning"):
        if isinstance(raw_value := fields.get(name), str):
            fields[name] = normalize_name(raw_value)
            if name in ("coded", "unseen"):
                fields[name] = _BOOLEANS.get(normalize_name(raw_value), fields[name])
    if "term" in fields:
        fields["term"] = str(fields["term"])
    if isinstance(text := fields.get("text"), str):
        fields["text"] = text = replace_surrogates(text)
        if "start" not in fields and "term" in fields:
            fields["start"], fields["end"] = _find_unique_span(str(fields["term"]), text)
    return msgspec.convert(fields, Label, strict=False)


def _find_unique_span(term: str, text: str) -> tuple[int, int]:
    candidates = list(TermMatcher([to_term_key(term)]).find_candidates(text))
    if len(candidates) != 1:
        raise InputError(
            f"`term` occurs in `text` {len(candidates)} times; specify `start` and `end`"
        )
    return candidates[0].start, candidates[0].end
