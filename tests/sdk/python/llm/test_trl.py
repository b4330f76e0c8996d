"""The environment for TRL, with transformers' schemas and the real GRPOTrainer."""

import json

import pytest

import dialgym
from dialgym.llm import make_trl_dataset, make_trl_environment

TASK = "demo/env1"
MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def get_schema(environment, name):
    from transformers.utils import get_json_schema

    return get_json_schema(getattr(environment, name))["function"]


def test_methods_play_the_dialogue_of_the_seed():
    environment = make_trl_environment(TASK)()
    for seed in range(10):
        (expected,) = dialgym.collect_dialogues(TASK, dialogues=1, seed=seed)
        assert environment.reset(seed=seed, prompt=[], other_column=1) == expected["observation"]
        for step in expected["steps"]:
            assert environment.get_reward() <= expected["reward"]  # It does not change the dialogue.
            assert getattr(environment, step["call"]["name"])(**step["call"]["arguments"]) == step["observation"]
        assert environment.reqmore().startswith("Error")
        assert environment.get_reward() == expected["reward"]
        assert environment.is_done and environment.is_success == expected["success"]


def test_stopping_early_earns_the_reward_of_a_dialogue_that_reaches_the_turn_limit():
    environment = make_trl_environment(TASK)()
    environment.reset(seed=1)
    assert environment.request(self=1).startswith("Error")
    assert environment.get_reward() == -25 and not environment.is_success


@pytest.mark.heavy
@pytest.mark.parametrize("task", [TASK, "travel-demo/hard-a", "multiwoz/strict"])
def test_transformers_derives_the_tasks_schemas(task, request):
    if task.startswith("multiwoz"):
        request.getfixturevalue("multiwoz")
    environment = make_trl_environment(task)()
    for tool in dialgym.make(task, action_mode="text").tools:
        expected = tool["function"]
        schema = get_schema(environment, expected["name"])
        assert schema["description"] == expected["description"]
        assert schema["parameters"].get("required", []) == expected["parameters"].get("required", [])
        assert schema["parameters"]["properties"] == {
            name: {"description": name} | value for name, value in expected["parameters"]["properties"].items()
        }


@pytest.mark.heavy
def test_slot_names_need_not_be_identifiers(dialgym, tmp_path, monkeypatch):
    rows = [f"ship {index},c{index % 2},s{index % 3},d{index % 4}" for index in range(24)]
    (tmp_path / "ships.csv").write_text("\n".join(["name,class,self,2nd deck", *rows]))
    monkeypatch.setenv("DIALGYM_DATA", str(tmp_path / "data"))
    dialgym("data", "import", "domain", "ships.csv", "--to", "data")
    environment = make_trl_environment("ships/env1")()
    properties = get_schema(environment, "search")["parameters"]["properties"]
    (deck,) = (name for name in properties if "deck" in name)
    assert {"class_", "self_"} <= properties.keys()
    environment.reset(seed=1)
    assert environment.search(class_="c1", self_="s0", **{deck: "d3"}).startswith("2 matches")


@pytest.mark.heavy
def test_grpo_trainer_trains_on_the_dialogues(tmp_path):
    """The model is a small random one, and a bias on its logits makes it call tools."""
    import torch
    import transformers
    import trl
    from trl.chat_template_utils import qwen2_5_chat_template

    env = dialgym.make(TASK, action_mode="text")
    tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL)
    tokenizer = tokenizer.train_new_from_iterator([json.dumps(env.tools), env.instructions, qwen2_5_chat_template], 700)
    tokenizer.chat_template = qwen2_5_chat_template
    config = transformers.LlamaConfig(
        vocab_size=len(tokenizer),
        num_hidden_layers=1,
        num_attention_heads=1,
        hidden_size=8,
        intermediate_size=8,
        eos_token_id=tokenizer.eos_token_id,
    )
    transformers.AutoModelForCausalLM.from_config(config).save_pretrained(tmp_path / "model")
    biases = {}
    for name in "bye", "reqmore":
        call = json.dumps({"name": name, "arguments": {}})
        tokens = tokenizer.encode(f"assistant\n<tool_call>\n{call}\n</tool_call><|im_end|>")
        begin = len(tokenizer.encode("assistant\n"))
        biases |= {tuple(tokens[:end]): 50.0 for end in range(begin + 1, len(tokens) + 1)}
    rollouts = []

    def record_rollouts(prompts, completions, seed, environments, **kwargs):
        rollouts.extend(zip(seed, prompts, completions, [each.get_reward() for each in environments], strict=True))
        return [0.0] * len(prompts)

    trainer = trl.GRPOTrainer(
        model=str(tmp_path / "model"),
        processing_class=tokenizer,
        train_dataset=make_trl_dataset(TASK, 8),
        environment_factory=make_trl_environment(TASK),
        reward_funcs=record_rollouts,
        args=trl.GRPOConfig(
            tmp_path / "out",
            use_cpu=True,
            bf16=False,
            max_steps=3,
            per_device_train_batch_size=4,
            num_generations=4,
            max_completion_length=200,
            max_tool_calling_iterations=2,
            generation_kwargs={"sequence_bias": [[list(tokens), bias] for tokens, bias in biases.items()]},
            learning_rate=0.01,
            save_strategy="no",
            logging_steps=1,
        ),
    )
    weights = trainer.model.lm_head.weight.detach().clone()
    trainer.train()

    assert not torch.equal(weights, trainer.model.lm_head.weight)
    assert len(rollouts) == 12 and len({seed for seed, *_ in rollouts}) == 3
    assert {-1, -2} <= {reward for *_, reward in rollouts}
    for seed, prompt, completion, _ in rollouts:
        assert [each["content"] for each in prompt[:2]] == [env.instructions, env.reset(seed=seed)[0]]
        assert completion[1]["content"] == env.step(completion[0]["tool_calls"][0])[0]
    assert trainer.state.log_history[0]["rewards/demo_env1/mean"] == sum(each[-1] for each in rollouts[:4]) / 4
