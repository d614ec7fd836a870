"""llama.cpp through its C interface. It is given each token, and so does no sampling."""

from collections.abc import Sequence
from pathlib import Path

import llama_cpp
from llama_cpp._logger import set_verbose

CONTEXT = 2048


class Llama:
    """A model with a KV cache for each of several slots."""

    def __init__(self, model: Path, threads: int, flash_attention: bool, slots: int = 1):
        set_verbose(False)
        llama_cpp.llama_backend_init()
        loading = llama_cpp.llama_model_default_params()
        loading.n_gpu_layers = 0
        self.model = llama_cpp.llama_model_load_from_file(bytes(model), loading)
        options = llama_cpp.llama_context_default_params()
        options.n_ctx, options.n_seq_max, options.n_batch = slots * CONTEXT, slots, CONTEXT
        options.n_threads = options.n_threads_batch = threads
        options.flash_attn_type = int(flash_attention)
        self.context = llama_cpp.llama_init_from_model(self.model, options)
        self.batch = llama_cpp.llama_batch_init(CONTEXT, 0, 1)
        self.vocabulary: int = llama_cpp.llama_vocab_n_tokens(
            llama_cpp.llama_model_get_vocab(self.model)
        )

    def read(self, ids: Sequence[int], start: int, slot: int = 0) -> None:
        """Puts `ids` at `start` of a slot, in place of what was there, and computes one logit row."""
        llama_cpp.llama_memory_seq_rm(llama_cpp.llama_get_memory(self.context), slot, start, -1)
        batch = self.batch
        batch.n_tokens = len(ids)
        for row, token in enumerate(ids):
            batch.token[row], batch.pos[row] = token, start + row
            batch.n_seq_id[row], batch.seq_id[row][0] = 1, slot
            batch.logits[row] = row == len(ids) - 1
        if llama_cpp.llama_decode(self.context, batch) != 0:
            raise RuntimeError("llama.cpp could not decode a batch")
        llama_cpp.llama_synchronize(self.context)

    def write(self, ids: Sequence[int], start: int, slot: int = 0) -> None:
        for position, token in enumerate(ids, start):
            self.read([token], position, slot)

    def close(self) -> None:
        llama_cpp.llama_batch_free(self.batch)
        llama_cpp.llama_free(self.context)
        llama_cpp.llama_model_free(self.model)
