from codeword.matching.context_window import Window
from codeword.training.data.examples import Example
from codeword.training.data.splits import split_examples


def create_examples(indices):
    return [
        Example(
            Window("", f"term{index % 199}", ""), None, f"forum{index // 2 % 101}", str(index // 2)
        )
        for index in indices
    ]


def collect_values(examples, attribute):
    return {getattr(example, attribute) for example in examples}


def test_split_examples_holds_out_whole_posts_sources_and_terms():
    training, validation, withheld = split_examples(
        create_examples(range(3000)), create_examples(range(2000, 5000))
    )
    assert len(training) + len(validation) + len(withheld) == 6000
    assert not collect_values(training, "post") & collect_values(validation, "post")
    assert collect_values(validation, "source") - collect_values(training, "source")
    assert collect_values(validation, "term") - collect_values(training, "term")
