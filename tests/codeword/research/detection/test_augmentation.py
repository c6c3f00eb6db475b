from codeword.research import Augmentation
from codeword.research.detection.augmentation import augment_by_sense
from codeword.research.detection.passages import Passage, format_marked_phrase, parse_marked_phrase
from codeword.research.detection.senses import read_senses
from tests.support.research_fixtures import LABELS_BY_UTTERANCE


def test_sense_augmentation_substitutes_term_and_takes_label_of_sense():
    texts = ["Grandma DIED <3 in May", "The fog vanished.", "He studied it", "It is a prison"]
    passages = [
        Passage(parse_marked_phrase(utterance), True)
        for utterance in ("he <passed away>", "a <correctional facility>")
    ]

    augmented = augment_by_sense(passages, texts, read_senses())

    assert [(format_marked_phrase(window), label) for window, label in augmented] == [
        ("Grandma <passed away>  3 in May", True),
        ("The fog <passed away>.", False),
    ]


def test_representation_augmentation_takes_label_of_nearest_passage(dataset):
    augmented = dataset.get_augmented_passages(Augmentation.REPRESENTATION)

    labels_by_utterance = {
        format_marked_phrase(window).removeprefix("so then "): label for window, label in augmented
    }
    assert labels_by_utterance == LABELS_BY_UTTERANCE
