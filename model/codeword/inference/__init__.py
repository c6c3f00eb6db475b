"""Score context windows: tokenizer, gate, encoder backends and postprocessing."""
