# /// script
# requires-python = "==3.13.*"
# dependencies = ["gensim>=4.4"]
# ///
"""Train word2vec vectors: `train_word2vec.py SENTENCES_PATH VECTORS_PATH`.

The input has one text per line. This is a standalone script that uv runs, since gensim has no
build for a later Python.
"""

import sys

from gensim.models import Word2Vec

sentences_path, vectors_path = sys.argv[1:]
# Training with more than one worker is not deterministic.
model = Word2Vec(corpus_file=sentences_path, vector_size=100, min_count=2, workers=1, seed=0)
model.wv.save_word2vec_format(vectors_path, binary=True)
