from codeword.research.detection.senses import TermSenses, read_senses


def test_read_senses_merges_overrides_with_bundled_senses(write_file):
    content = "Term,Euphemistic,Literal\nUnalive,kill; killed,\nweed,pot,plant\n"

    senses = read_senses(write_file("senses.csv", content))

    assert senses["unalive"] == TermSenses(["kill", "killed"], [])
    assert senses["weed"] == TermSenses(["pot"], ["plant"])
    assert senses["passed away"].euphemistic == ["died"]
