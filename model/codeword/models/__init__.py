"""Model configuration, network definitions and quantization.

This module imports nothing, so that `codeword.models.config` loads without torch.
"""
