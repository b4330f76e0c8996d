"""Fine-tunes a small language model on the handcrafted policy's dialogues, on a CPU, and scores it before and after.

./dev exec python examples/llm/fine_tune.py --out runs/fine-tune
"""

import argparse
import json
import sys
import time
from pathlib import Path
from typing import Any

import torch
import transformers
from call_format import Message, format_message, format_one_shot_prompt
from local_agent import LocalAgent

import dialgym
import dialgym.llm

BATCH_SIZE = 2
WARMUP_STEPS = 8
TRAINED_PROMPT = "Dialogue:\n"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--out", type=Path, required=True, help="the directory for the results and the model")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct", help="a model of Llama's design")
    parser.add_argument("--task", default="demo/env1")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--train", type=int, default=180, help="training dialogues, each used once")
    parser.add_argument("--layers", type=int, default=16, help="the number of last layers to train")
    parser.add_argument("--learning-rate", type=float, default=3e-4)
    parser.add_argument("--test", type=int, default=80, help="test dialogues after training")
    parser.add_argument("--test-before", type=int, default=20, help="test dialogues before training")
    return parser.parse_args()


def compute_loss_sum(network: Any, tokenizer: Any, messages: list[Message]) -> tuple[Any, int]:
    """Returns the cross-entropy summed over the assistant's tokens, and their number."""
    tokens = tokenizer.encode(TRAINED_PROMPT, add_special_tokens=False)
    target_indexes: list[int] = []
    for message in messages[1:-1]:
        begin = len(tokens)
        tokens += tokenizer.encode(format_message(message), add_special_tokens=False)
        if message["role"] == "assistant":
            target_indexes += range(begin, len(tokens))
    input_ids, indexes = torch.tensor([tokens]), torch.tensor(target_indexes)
    logits = network(input_ids, logits_to_keep=indexes - 1, use_cache=False).logits
    return torch.nn.functional.cross_entropy(logits[0], input_ids[0, indexes], reduction="sum"), len(indexes)


def train_network(network: Any, tokenizer: Any, dialogues: list[dict[str, Any]], layer_count: int, rate: float) -> None:
    network.requires_grad_(False)
    parameters = list(network.model.layers[-layer_count:].requires_grad_().parameters())
    batches = [dialogues[begin : begin + BATCH_SIZE] for begin in range(0, len(dialogues), BATCH_SIZE)]
    optimizer = torch.optim.AdamW(parameters, lr=rate, betas=(0.9, 0.95), weight_decay=0, fused=True)
    scheduler = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / WARMUP_STEPS, 1, 2 * (1 - step / len(batches)))
    )
    for step, batch in enumerate(batches, 1):
        sums, counts = zip(*(compute_loss_sum(network, tokenizer, each["messages"]) for each in batch), strict=True)
        loss = torch.stack(sums).sum() / sum(counts)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(parameters, 1)
        optimizer.step()
        scheduler.step()
        optimizer.zero_grad()
        print(f"step {step} of {len(batches)}: loss {loss.item():.3f}", file=sys.stderr)


def score_agent(agent: LocalAgent, arguments: argparse.Namespace, name: str, budget: int, dialogue_count: int) -> None:
    start = time.process_time()
    result = dialgym.evaluate(
        agent,
        arguments.task,
        name=name,
        budget=budget,
        seed=arguments.seed,
        dialogues=dialogue_count,
        out=arguments.out,
    )
    scores = {key: result["test"][key] for key in ("dialogues", "success", "reward", "turns", "intervals")}
    print(json.dumps({"stage": name, **scores, "cpu_seconds": round(time.process_time() - start)}), flush=True)


def main() -> None:
    arguments = parse_arguments()
    tokenizer = transformers.AutoTokenizer.from_pretrained(arguments.model)
    network = transformers.AutoModelForCausalLM.from_pretrained(arguments.model, dtype=torch.float32)
    dialogues = dialgym.llm.export_dialogues(arguments.task, dialogues=arguments.train, seed=arguments.seed)
    dialogues = [each for each in dialogues if each["success"]]

    agent = LocalAgent(arguments.model, network, tokenizer, format_one_shot_prompt(dialogues[0]))
    score_agent(agent, arguments, "one-shot", 1, arguments.test_before)

    start = time.process_time()
    train_network(network, tokenizer, dialogues, arguments.layers, arguments.learning_rate)
    print(json.dumps({"stage": "training", "cpu_seconds": round(time.process_time() - start)}), flush=True)
    network.save_pretrained(arguments.out / "model")
    tokenizer.save_pretrained(arguments.out / "model")

    agent = LocalAgent(arguments.model, network, tokenizer, TRAINED_PROMPT)
    score_agent(agent, arguments, "fine-tuned", arguments.train, arguments.test)


if __name__ == "__main__":
    main()
