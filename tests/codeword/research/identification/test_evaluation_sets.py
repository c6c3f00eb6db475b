import numpy as np

from codeword.lexicon import Sense
from codeword.matching.context_window import Window
from codeword.research.identification.evaluation_sets import EvaluationSet, read_slang
from codeword.training.data.taxonomy import read_plain_names


def test_term_is_ranked_by_summed_probabilities_and_any_listed_meaning_is_correct():
    windows = [Window("", word, "") for word in ("ice", "ice", "ice", "8-ball")]
    is_correct = np.array([[1, 0, 0]] * 3 + [[0, 1, 1]], bool)
    probabilities = np.array([[0.9, 0.1, 0], [0.4, 0.6, 0], [0.4, 0.6, 0], [0.5, 0.2, 0.3]])

    metrics = EvaluationSet(windows, is_correct).compute_metrics(probabilities)

    assert [estimate.value for estimate in metrics.by_term.accuracy] == [0.5, 1, 1]
    assert [estimate.value for estimate in metrics.by_occurrence.accuracy] == [0.25, 1, 1]


def test_paper_protocol_uses_only_paper_classes_and_names(write_file):
    content = "category,meaning,paper_names,other_names\ndrug,mdma,molly,adam\ndrug,dmt,,dmt\n"
    path = write_file("meanings.csv", content)

    assert read_plain_names(path, paper_only=True) == {Sense("drug", "mdma"): ["molly"]}
    assert list(read_plain_names(path).values()) == [["molly", "adam"], ["dmt"]]


def test_read_slang_accepts_spreadsheet_export(paths, write_file):
    path = write_file("slang.csv", 'Our list\r\n\r\nTerm;Meanings\r\n8-Ball;"Cocaine; heroin"\r\n')

    slang = read_slang(path, read_plain_names(paths["meanings"]))

    assert slang == {"8 ball": {Sense("drug", "cocaine"), Sense("drug", "heroin")}}
