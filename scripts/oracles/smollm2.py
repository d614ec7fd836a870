"""Records PyTorch's greedy replies from SmolLM2-135M-Instruct, computed in f32."""

import torch
import transformers

from common import FIXTURES, rounded, write_json
from reference import greedy

REPOSITORY = "HuggingFaceTB/SmolLM2-135M-Instruct"
PROMPTS = [
    "What is the capital of France?",
    "Name three planets.",
    "Explain in one sentence why ice floats.",
]


def main() -> None:
    torch.set_num_threads(1)
    tokenizer = transformers.PreTrainedTokenizerFast.from_pretrained(REPOSITORY)
    model = transformers.LlamaForCausalLM.from_pretrained(REPOSITORY, dtype=torch.float32)
    cases = []
    for prompt in PROMPTS:
        turns = [{"role": "user", "content": prompt}]
        text = tokenizer.apply_chat_template(turns, add_generation_prompt=True, tokenize=False)
        prompt_ids = tokenizer.encode(str(text))
        ids, logprobs, lead = greedy(model, prompt_ids, 16, [model.config.eos_token_id])
        cases.append(
            {
                "prompt": prompt,
                "prompt_ids": prompt_ids,
                "ids": ids,
                "logprobs": rounded(logprobs),
                "text": tokenizer.decode(ids),
                "least_lead": round(lead, 3),
            }
        )
    write_json(FIXTURES / "smollm2-135m.json", cases)


if __name__ == "__main__":
    main()
