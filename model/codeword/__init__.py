"""Codeword classifies term occurrences as coded ("ice" for methamphetamine) or literal."""

from codeword.bundled_data import SAMPLE_POSTS_PATH
from codeword.detector import Detector, ScanOutput
from codeword.errors import (
    BadRecordError,
    CodewordError,
    InputError,
    ScorerLostError,
    TooLargeError,
)
from codeword.inference.backends.base import Device
from codeword.io.lexicon_file import (
    append_lexicon_entry,
    format_lexicon_csv,
    load_lexicon,
    read_lexicon_entries,
)
from codeword.io.line_reader import STDIN, Rejected
from codeword.io.post_parser import decode_json_object, parse_json_object, parse_post, parse_time
from codeword.io.post_reader import read_posts
from codeword.io.record_reader import FileFormat, read_typed_records
from codeword.io.word_list import read_word_list
from codeword.lexicon import Entry, Lexicon
from codeword.models.config import get_lexicon_path, load_model_categories
from codeword.posts import MAX_NAME_CHARS, MAX_TEXT_CHARS, Post, PostFields
from codeword.progress import ProgressCallback, ignore_progress
from codeword.results import RESULT_SCHEMA_VERSION, Flag, MeaningScore, Result

__all__ = [
    "MAX_NAME_CHARS",
    "MAX_TEXT_CHARS",
    "RESULT_SCHEMA_VERSION",
    "SAMPLE_POSTS_PATH",
    "STDIN",
    "BadRecordError",
    "CodewordError",
    "Detector",
    "Device",
    "Entry",
    "FileFormat",
    "Flag",
    "InputError",
    "Lexicon",
    "MeaningScore",
    "Post",
    "PostFields",
    "ProgressCallback",
    "Rejected",
    "Result",
    "ScanOutput",
    "ScorerLostError",
    "TooLargeError",
    "append_lexicon_entry",
    "decode_json_object",
    "format_lexicon_csv",
    "get_lexicon_path",
    "ignore_progress",
    "load_lexicon",
    "load_model_categories",
    "parse_json_object",
    "parse_post",
    "parse_time",
    "read_lexicon_entries",
    "read_posts",
    "read_typed_records",
    "read_word_list",
]
