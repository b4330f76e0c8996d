"""SmolLM2-135M-Instruct, behind `transformers serve` and in the fine-tuning example."""

import json
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from waiting import wait_until

from dialgym import evaluate
from dialgym.llm import ChatAgent, export_dialogues

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
EXAMPLES = Path(__file__).parents[4] / "examples/llm"
pytestmark = pytest.mark.heavy


def is_listening(port):
    with socket.socket() as connection:
        return connection.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture
def base_url(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    command = ["transformers", "serve", MODEL, "--host", "127.0.0.1", "--port", str(port), "--dtype", "float32"]
    with subprocess.Popen(command) as process:
        try:
            wait_until(lambda: process.poll() is not None or is_listening(port), timeout=600)
            assert process.poll() is None
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.terminate()


@pytest.mark.filterwarnings("ignore:.*reached their limit of tokens", "ignore:.*lack a tool parser")
def test_chat_agent_is_scored_through_transformers_serve(base_url, dialgym, tmp_path):
    """The model's chat template has no tools, so it replies with free text."""
    agent = ChatAgent(base_url, MODEL, max_errors=2, max_tokens=8, temperature=0)
    result = evaluate(agent, "demo/env1", dialogues=2, budget=0, out=tmp_path / "runs")
    usage = result["agent"]
    assert (usage["model"], usage["requests"], usage["tool_errors"], usage["forfeited_dialogues"]) == (MODEL, 4, 4, 2)
    assert usage["prompt_tokens"] > 200 and 4 <= usage["completion_tokens"] <= 32
    dialgym("verify", tmp_path / "runs")


@pytest.mark.filterwarnings("ignore:.*reached their limit of tokens", "ignore:.*lack a tool parser")
def test_example_runs_and_its_packed_decoding_equals_generate(dialgym, tmp_path, monkeypatch):
    import torch
    import transformers

    monkeypatch.syspath_prepend(EXAMPLES)
    import call_format
    import fine_tune
    import local_agent

    tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL)
    network = transformers.AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32, num_hidden_layers=2)
    for part in tokenizer, network:
        part.save_pretrained(tmp_path / "small")
    monkeypatch.setattr(local_agent, "MAX_REPLY_TOKENS", 6)
    sizes = ["--train", "4", "--layers", "1", "--test", "3", "--test-before", "2"]
    monkeypatch.setattr(sys, "argv", ["", "--model", str(tmp_path / "small"), "--out", str(tmp_path / "runs"), *sizes])
    fine_tune.main()
    dialgym("verify", tmp_path / "runs")

    entries = [json.loads(line) for path in tmp_path.glob("runs/replies/*") for line in path.read_text().splitlines()]
    assert len(entries) == 15
    network = transformers.AutoModelForCausalLM.from_pretrained(tmp_path / "runs/model")
    (journal,) = (path for path in tmp_path.glob("runs/replies/*") if len(path.read_text().splitlines()) == 9)
    tokens_by_dialogue = {}
    for entry in map(json.loads, journal.read_text().splitlines()):
        tokens = tokens_by_dialogue.setdefault(entry["dialogue"], tokenizer.encode(fine_tune.TRAINED_PROMPT))
        tokens += tokenizer.encode(call_format.format_message(entry["input"][-1]))
        output = network.generate(torch.tensor([tokens]), max_new_tokens=6, do_sample=False, eos_token_id=[])
        expected = call_format.parse_reply(tokenizer.decode(output[0, len(tokens) :]).partition("\n")[0])
        assert entry["reply"]["message"] == expected
        tokens += tokenizer.encode(call_format.format_message(expected))

    for dialogue in export_dialogues("demo/env1", dialogues=20):
        for message in dialogue["messages"][2::2]:
            parsed = call_format.parse_reply(call_format.format_message(message))
            assert parsed["tool_calls"][0]["function"] == message["tool_calls"][0]["function"]
