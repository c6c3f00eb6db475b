"""The word vectors and the pretrained encoder that the systems of one experiment share."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from transformers import AutoModel

from codeword.io.atomic import open_staging_directory
from codeword.io.hashing import hash_files
from codeword.research.common.corpus import TextCorpus
from codeword.research.common.mlm_pretraining import PretrainingConfig, pretrain_encoder
from codeword.research.common.result_cache import ResultCache
from codeword.research.common.text_encoder import TextEncoder
from codeword.research.common.word_vectors import WordVectors, train_word_vectors


@dataclass(frozen=True, kw_only=True)
class SharedResources:
    """Builds each resource on first use, and stores it in `result_cache`."""

    corpus: TextCorpus
    """The posts of every category."""
    vectors_path: Path | None
    """A GloVe or word2vec file. By default, vectors are trained on `corpus`."""
    encoder_name: str
    pretraining: PretrainingConfig
    dropout: bool
    result_cache: ResultCache

    @cached_property
    def content_hash(self) -> str:
        """The hash of the contents of `corpus` and `vectors_path`."""
        paths = [self.vectors_path] if self.vectors_path else []
        return hash_files(paths, self.corpus.content_hash)

    @cached_property
    def word_vectors(self) -> WordVectors:
        """The vectors in `vectors_path`, or word2vec vectors trained on `corpus`."""
        if self.vectors_path:
            return WordVectors(self.vectors_path)
        path = self.result_cache.get_path("vectors", self.corpus.content_hash).with_suffix(".bin")
        if not path.exists():
            texts = self.corpus.texts
            self.result_cache.progress("Training word vectors", 0, None)
            train_word_vectors(texts, path)
        return WordVectors(path)

    def load_encoder(self, model_class: Any = AutoModel) -> TextEncoder:
        """Load a new copy of the encoder as `model_class`, after MLM pretraining on `corpus`."""
        is_pretrained = self.pretraining.max_tokens != 0
        name = str(self._get_or_pretrain_encoder()) if is_pretrained else self.encoder_name
        return TextEncoder(name, self.dropout, model_class).to(self.result_cache.device.value)

    def _get_or_pretrain_encoder(self) -> Path:
        dependencies = (self.encoder_name, self.dropout, self.pretraining, self.corpus.content_hash)
        directory = self.result_cache.get_path("encoder", dependencies)
        if not directory.exists():
            with open_staging_directory(directory, "") as (staging_directory, checkpoint_directory):
                context = self.result_cache.create_run_context("encoder", checkpoint_directory)
                encoder = pretrain_encoder(
                    self.encoder_name, self.corpus.texts, self.pretraining, self.dropout, context
                )
                encoder.save(staging_directory)
        return directory
