"""Opens model files, with errors that name the file."""

from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import CompiledTokenizer, Tokenizer

from emberwatch_models.errors import UserError

Floats = NDArray[np.float32]
Indices = NDArray[np.int64]


def open_graph(path: Path) -> onnxruntime.InferenceSession:
    """Load an ONNX graph that runs on its caller's thread and never spins."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    # Every text has its own length, so a memory plan per shape would only grow.
    options.enable_mem_pattern = False
    options.log_severity_level = 4
    try:
        return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors share no narrower base
        raise UserError(f"{path} cannot be loaded as an ONNX model: {error}") from error


def open_tokenizer(path: Path) -> CompiledTokenizer:
    try:
        return Tokenizer.from_file(path).compile()
    except (OSError, ValueError) as error:
        raise UserError(f"{path} cannot be loaded as a tokenizer: {error}") from error
