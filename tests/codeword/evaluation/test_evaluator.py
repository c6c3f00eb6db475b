from xml.etree import ElementTree

from codeword.evaluation import Label, evaluate_detector, render_precision_recall_svg
from tests.support.posts import CODED_TEXT, LITERAL_TEXT


def test_evaluate_detector_counts_false_negatives_false_positives_and_unmatched_terms(detector):
    labels = [
        Label(CODED_TEXT, 7, 10, True, "drug", "methamphetamine"),
        Label(CODED_TEXT, 7, 10, True, "drug", "cocaine", unseen=True),
        Label(CODED_TEXT, 7, 10, False),
        Label(LITERAL_TEXT, 4, 7, False),
        Label("no such term", 3, 7, True, "drug", unseen=True),
        Label("nor here", 0, 3, True, "drug"),
    ]
    report = evaluate_detector(detector, labels, [CODED_TEXT, LITERAL_TEXT, "hello", "goodbye"])
    model, baseline = report.codeword, report.keyword_list
    assert (model.precision, model.recall, model.f1) == (0.6667, 0.5, 0.5714)
    assert (model.f1_unseen, model.meaning_accuracy, model.background_flags_per_1000) == (
        0.6667,
        0.5,
        250,
    )
    assert (baseline.precision, baseline.recall, baseline.background_flags_per_1000) == (
        0.5,
        0.5,
        500,
    )


def test_evaluate_detector_reports_categories_worst_errors_and_curve(detector):
    weapon_text = "he keeps a loaded nine in the holster under his jacket"
    labels = [
        Label(CODED_TEXT, 7, 10, True, "drug"),
        Label(LITERAL_TEXT, 4, 7, True, "drug"),
        Label(weapon_text, 18, 22, True, "weapon"),
        Label("no such term", 3, 7, True, "drug"),
    ]
    report = evaluate_detector(detector, labels)
    assert {name: metrics.f1 for name, metrics in report.codeword.categories.items()} == {
        "drug": 0.5,
        "weapon": 1,
    }
    assert [(error.text, error.score is None) for error in report.worst_errors] == [
        ("ice", False),
        ("such", True),
    ]
    assert report.unmatched_coded_count == 1
    plot = ElementTree.fromstring(render_precision_recall_svg(report))
    assert len(plot.find("{*}polyline").get("points").split()) == len(report.curve) > 50
    assert len(plot.findall(".//{*}circle")) == 2
