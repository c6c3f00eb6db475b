from codeword import ignore_progress
from codeword.research.common.corpus import TextCorpus


def test_derived_corpus_reuses_texts_of_files_already_read(write_file):
    paths = (write_file("drug.txt", "one\ntwo\nthree\n"), write_file("weapon.txt", "four\n"))
    expected = TextCorpus(paths[:1], ignore_progress).texts
    corpus = TextCorpus(paths, ignore_progress)
    assert sorted(corpus.texts) == ["four", "one", "three", "two"]

    paths[0].unlink()

    assert corpus.replace_paths(paths[:1]).texts == expected
