"""ChatAgent, with the real openai client and scripted endpoints."""

import asyncio
import collections
import itertools
import json
import logging
import math
import random
import signal
import subprocess
import sys
import threading
import traceback

import pytest
from chat_endpoint import USAGE, KeywordModel, create_call, create_reply, run_endpoint
from reporting import make_tables
from waiting import wait_until

from dialgym import InputError, RequestError, ScoredEnv, evaluate, validate
from dialgym.llm import ChatAgent, EndpointError

TASK = "demo/env1"
KEY = "sk-0123456789/abcdef+XYZ"


@pytest.fixture(autouse=True)
def clear_credentials(monkeypatch):
    for name in "API_KEY", "BASE_URL", "ORG_ID", "PROJECT_ID", "CUSTOM_HEADERS":
        monkeypatch.delenv(f"OPENAI_{name}", raising=False)


class SequentialAgent:
    """KeywordModel without an endpoint."""

    def __init__(self):
        self.model = KeywordModel()

    def reset(self):
        self.observations = []

    def __call__(self, observation):
        self.observations.append(observation)
        return self.model.select_call(self.observations)


def say_bye(request):
    return create_reply(create_call("bye"))


def read_files(directory):
    return "".join(path.read_text() for path in directory.rglob("*") if path.is_file())


def test_concurrent_dialogues_give_the_sequential_result(configure):
    expected = evaluate(SequentialAgent(), TASK, action_mode="text", dialogues=12)["test"]
    with run_endpoint(KeywordModel()) as endpoint:
        agent = ChatAgent(endpoint.url, "org/model", concurrency=5, temperature=0.5)
        result = evaluate(agent, TASK, **configure(dialogues=12))
    assert 0 < expected["success"] == result["test"]["success"] == result["test"]["pass_k"]["1"]
    assert result["test"]["actions"] == expected["actions"]
    assert result["policy"].startswith("org--model-")
    count = len(endpoint.requests)
    usage = {"requests": count, **{name: count * value for name, value in USAGE.items()}}
    assert result["agent"].items() >= {"model": "org/model", "temperature": 0.5, **usage}.items()
    assert endpoint.requests[0].body["temperature"] == 0.5


def test_validate_gives_the_sequential_scores(transport):
    expected = validate(SequentialAgent(), TASK, action_mode="text", seed=5, dialogues=9)
    with run_endpoint(KeywordModel()) as endpoint:
        agent = ChatAgent(endpoint.url, "model", concurrency=4)
        assert validate(agent, TASK, seed=5, dialogues=9, **transport) == pytest.approx(expected)


def test_requests_overlap_also_inside_a_running_event_loop():
    barrier = threading.Barrier(6, timeout=60)

    def respond(request):
        barrier.wait()
        return say_bye(request)

    async def run_notebook_cell():
        return evaluate(ChatAgent(endpoint.url, "model", concurrency=6, max_retries=0), TASK, dialogues=12)

    with run_endpoint(respond) as endpoint:
        assert asyncio.run(run_notebook_cell())["agent"]["requests"] == 12


def test_pass_k_follows_its_formula_and_is_verified(dialgym, tmp_path):
    model, generator = KeywordModel(), random.Random(1)

    def respond(request):
        return say_bye(request) if generator.random() < 0.06 else model(request)

    with run_endpoint(respond) as endpoint:
        agent = ChatAgent(endpoint.url, "<b>model", concurrency=1)
        test = evaluate(agent, TASK, dialogues=6, trials=3, budget=0, out=tmp_path / "runs")["test"]
    (path,) = tmp_path.rglob("result.json")
    dialgym("verify", path)
    (table,) = make_tables(dialgym, tmp_path)
    assert "own acts" in table["<b>model"]["conditions"]

    (journal,) = (tmp_path / "runs/replies").iterdir()
    calls = collections.defaultdict(list)
    for entry in map(json.loads, journal.read_text().splitlines()):
        calls[entry["trial"], entry["dialogue"]].append(entry["reply"]["message"]["tool_calls"][0])
    success_counts = [0] * 6
    for trial in range(3):
        with ScoredEnv(TASK, name="replay", dialogues=6, action_mode="text") as env:
            for index in range(6):
                env.reset()
                success_counts[index] += [env.step(call) for call in calls[trial, index]][-1][-1]["success"]
    expected = {str(k): sum(math.comb(n, k) / math.comb(3, k) for n in success_counts) / 6 for k in (1, 2, 3)}
    assert test["pass_k"] == pytest.approx(expected) and expected["1"] > expected["3"]
    assert float(table["<b>model"]["pass^3"]) == pytest.approx(expected["3"], abs=1e-3)

    original = path.read_text()
    for key, value in ("pass_k", {"1": 1, "2": 1, "3": 1}), ("trials", 4), ("repeated_actions", [["0"] * 6] * 2):
        result = json.loads(original)
        result["test"][key] = value
        path.write_text(json.dumps(result))
        dialgym("verify", path, status=1)


def test_server_forbids_repeated_trials_and_invalid_descriptions(serve):
    server = serve("--out", "board", "--test", 2)
    with pytest.raises(RequestError, match="trials is 2, but a server plays each test dialogue once"):
        evaluate(ChatAgent("http://127.0.0.1:1/v1", "model"), TASK, trials=2, address=server.address)
    client = server.client()
    client.play_attempt(TASK, agent="mine")
    for description in "text", {"nested": {}}, {"long": "x" * 5000}:
        assert client("result", agent=description)["error"] == "bad_request"
    assert client("result", agent={"model": "first"})["agent"] == {"model": "first"}
    assert client("result", agent={"model": "second"})["agent"] == {"model": "first"}


TRANSIENT_FAILURES = [(429, {}), (500, {}), (503, "<html>"), None, (200, "<html>"), (200, {"error": {"code": 502}})]


def test_transient_failures_do_not_change_the_result():
    failures = iter(TRANSIENT_FAILURES)
    with run_endpoint(lambda request: next(failures, say_bye(request))) as endpoint:
        result = evaluate(ChatAgent(endpoint.url, "model", concurrency=6), TASK, dialogues=6)
    assert len(endpoint.requests) == 12
    assert (result["agent"]["requests"], result["agent"]["tool_errors"], result["test"]["turns"]) == (6, 0, 1)


@pytest.mark.parametrize(
    ("failure", "expected_message"),
    [
        ((429, {}), "status 429"),
        ((500, "\x1b[2J"), r"status 500: \\x1b"),
        ((401, {}), "no key was sent"),
        ((400, {"error": {"code": "context_length_exceeded"}}), "set max_dialogue_tokens"),
        (None, "Connection error"),
        ((200, {"choices": []}), "not a chat completion"),
        ((200, {"choices": [{"message": {"tool_calls": [1]}}]}), "not a chat completion"),
        (create_reply(finish_reason="content_filter"), "content_filter"),
        (create_reply(content="Wel", finish_reason="length"), "truncated a reply at 7 of the 50 tokens"),
        ((200, create_reply(content="")[1] | {"error": {"message": "upstream failed"}}), "upstream failed"),
        ((200, {"choices": [{"message": {"content": "We"}, "error": {"code": 502}}]}), "has an error.*502"),
        ((200, {"choices": [{"message": {}, "finish_reason": None}]}), "no finish_reason, content or tool_calls"),
        (create_reply(finish_reason="tool_calls"), "but no tool_calls"),
        (create_reply(finish_reason="length", usage=None), "before its first token"),
        (create_reply(content="Wel", finish_reason="network_error"), "network_error"),
    ],
)
def test_endpoint_failure_is_not_scored(tmp_path, failure, expected_message):
    with run_endpoint(lambda _: failure) as endpoint, pytest.raises(EndpointError, match=expected_message):
        evaluate(ChatAgent(endpoint.url, "model", max_retries=0, max_tokens=50), TASK, dialogues=2, out=tmp_path)
    assert not list(tmp_path.rglob("result.json"))


def test_full_context_is_not_scored_without_max_tokens():
    reply = create_reply(finish_reason="length", usage={"prompt_tokens": 4096, "completion_tokens": 0})
    with run_endpoint(lambda _: reply) as endpoint, pytest.raises(EndpointError, match="before its first token"):
        evaluate(ChatAgent(endpoint.url, "model", max_retries=0), TASK, dialogues=1)


@pytest.mark.parametrize("finish_reason", [None, "tool_calls", "eos", "STOP"])
def test_other_servers_finish_reasons_are_scored(finish_reason):
    with run_endpoint(lambda _: create_reply(create_call("bye"), finish_reason=finish_reason)) as endpoint:
        assert evaluate(ChatAgent(endpoint.url, "model", max_retries=0), TASK, dialogues=1)["test"]["turns"] == 1


@pytest.mark.parametrize("usage", [{"total_tokens": 150}, {"completion_tokens_details": {"reasoning_tokens": 43}}])
def test_reasoning_tokens_count_toward_max_tokens(usage):
    reply = create_reply(create_call("bye"), finish_reason="length", usage=USAGE | usage)
    with run_endpoint(lambda _: reply) as endpoint, pytest.warns(match="1 of 1 replies reached their limit"):
        result = evaluate(ChatAgent(endpoint.url, "model", max_retries=0, max_tokens=50), TASK, dialogues=1)
    assert result["agent"]["completion_tokens"] == 50


@pytest.mark.parametrize("score", [evaluate, validate])
def test_server_without_a_tool_parser_causes_a_warning(score):
    reply = create_reply(content='<tool_call>{"name": "bye", "arguments": {}}</tool_call>')
    with run_endpoint(lambda _: reply) as endpoint, pytest.warns(match="none of 2 replies had a tool call") as caught:
        score(ChatAgent(endpoint.url, "model", max_errors=2), TASK, dialogues=1)
    assert caught[0].filename == __file__


def test_each_finished_evaluation_keeps_its_replies(tmp_path):
    with run_endpoint(say_bye) as endpoint:
        for dialogue_count in 3, 2, 1:
            evaluate(ChatAgent(endpoint.url, "model"), TASK, dialogues=dialogue_count, replies=tmp_path)
    assert sorted(len(path.read_text().splitlines()) for path in tmp_path.iterdir()) == [1, 2, 3]


def test_default_name_depends_on_all_but_credentials():
    def get_name(model="a/b", **options):
        return evaluate(ChatAgent(endpoint.url, model, **options), TASK, dialogues=1)["policy"]

    with run_endpoint(say_bye) as endpoint:
        names = [get_name(), get_name("x/a/b"), get_name("y/a/b"), get_name(max_errors=1), get_name(max_errors=2)]
        names += [get_name(max_dialogue_tokens=500), get_name(extra_body={"api_key": "first", "top_k": 1})]
        assert names[0] == "a--b" and len(set(names)) == len(names)
        assert get_name(extra_body={"api_key": "second", "top_k": 1}, concurrency=2) == names[-1]


def test_resumes_after_a_limit_changes(tmp_path):
    replies = [say_bye(None), (400, {}), say_bye(None)]
    with run_endpoint(lambda _: replies.pop(0)) as endpoint:
        with pytest.raises(EndpointError, match="set max_dialogue_tokens"):
            evaluate(ChatAgent(endpoint.url, "model", concurrency=1), TASK, dialogues=2, out=tmp_path)
        evaluate(ChatAgent(endpoint.url, "model", max_dialogue_tokens=500), TASK, dialogues=2, out=tmp_path)
    assert len(endpoint.requests) == 3


def test_two_evaluations_cannot_share_unfinished_replies(tmp_path):
    def respond(request):
        with pytest.raises(InputError, match="another evaluation is writing"):
            evaluate(agent, TASK, dialogues=1, replies=tmp_path)
        return say_bye(request)

    with run_endpoint(respond) as endpoint:
        agent = ChatAgent(endpoint.url, "model", max_retries=0)
        assert evaluate(agent, TASK, dialogues=1, replies=tmp_path)["agent"]["requests"] == 1


def test_timeout_is_not_scored():
    is_finished = threading.Event()
    with run_endpoint(lambda _: is_finished.wait(60) and None) as endpoint:
        with pytest.raises(EndpointError, match=r"timeout of 0\.2 seconds"):
            evaluate(ChatAgent(endpoint.url, "model", timeout=0.2, max_retries=1), TASK, dialogues=1)
        is_finished.set()


def test_resumes_without_repeating_a_request(tmp_path):
    model, request_indexes = KeywordModel(), itertools.count()

    def evaluate_endpoint(respond):
        with run_endpoint(respond) as endpoint:
            agent = ChatAgent(endpoint.url, "model", concurrency=1, max_retries=0)
            return evaluate(agent, TASK, dialogues=4, out=tmp_path), len(endpoint.requests)

    with pytest.raises(EndpointError, match="Repeat the call to resume"):
        evaluate_endpoint(lambda request: model(request) if next(request_indexes) < 15 else (500, {}))
    (journal,) = (tmp_path / "replies").iterdir()
    journal.write_bytes(journal.read_bytes()[:-20])  # As after a kill during the 15th write.
    resumed, resumed_count = evaluate_endpoint(model)
    repeated, repeated_count = evaluate_endpoint(model)  # A finished evaluation is not reused.
    assert resumed_count == repeated_count - 14 and len(list((tmp_path / "replies").iterdir())) == 2
    assert (resumed["test"]["actions"], resumed["agent"]) == (repeated["test"]["actions"], repeated["agent"])


def test_ctrl_c_cancels_pending_requests_and_keeps_the_replies(tmp_path):
    is_finished, request_indexes = threading.Event(), itertools.count()

    def respond(request):
        return say_bye(request) if next(request_indexes) < 3 or is_finished.wait(120) else None

    with run_endpoint(respond) as endpoint:
        call = f"dialgym.evaluate(dialgym.llm.ChatAgent({endpoint.url!r}, 'm', concurrency=2), {TASK!r}, dialogues=8"
        script = f"import signal, dialgym.llm; signal.signal(2, signal.default_int_handler); {call}, out='.')"
        with subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path, stderr=subprocess.PIPE) as process:
            wait_until(lambda: len(endpoint.requests) == 5)
            process.send_signal(signal.SIGINT)
            assert b"Repeat the call to resume" in process.communicate(timeout=60)[1]
        is_finished.set()
    with run_endpoint(say_bye) as endpoint:
        evaluate(ChatAgent(endpoint.url, "m"), TASK, dialogues=8, out=tmp_path)
    assert len(endpoint.requests) == 5


def test_malformed_replies_get_tool_errors_and_leave_a_valid_history():
    def create_raw_call(name, arguments):
        return {"function": {"name": name, "arguments": arguments}}

    replies = [
        create_reply(content=json.dumps({"name": "bye", "arguments": {}})),
        create_reply(create_raw_call("request", '{"slot": "ar'), finish_reason="length"),
        create_reply(create_raw_call("no such tool", "[]"), create_raw_call(None, None), content="\ud800"),
        create_reply(),
        create_reply(create_raw_call("request", {"slot": "area"}), create_call("bye"), create_call("bye"), usage=None),
    ]
    with run_endpoint(lambda _: replies.pop(0)) as endpoint, pytest.warns(match="1 of 5 replies reached their limit"):
        result = evaluate(ChatAgent(endpoint.url, "model", max_retries=0), TASK, dialogues=1)
    assert all(request.body["messages"][-1]["content"].startswith("Error") for request in endpoint.requests[1:])
    assert result["test"]["turns"] == 3  # Three errors lose one.
    assert result["agent"].items() >= {"tool_errors": 5, "truncated_replies": 1, "prompt_tokens": None}.items()


@pytest.mark.parametrize(("limit", "expected_count"), [({"max_errors": 4}, 4), ({"max_dialogue_tokens": 107}, 1)])
def test_forfeited_dialogue_loses_its_remaining_turns(limit, expected_count):
    expected = evaluate(lambda _: "Hello!", TASK, action_mode="text", dialogues=2)["test"]
    with run_endpoint(lambda _: create_reply(content="Hello!")) as endpoint, pytest.warns(match="lack a tool parser"):
        result = evaluate(ChatAgent(endpoint.url, "model", **limit), TASK, dialogues=2)
    assert (len(endpoint.requests), result["agent"]["forfeited_dialogues"]) == (2 * expected_count, 2)
    assert result["test"]["reward"] == expected["reward"] < -10


@pytest.mark.parametrize("location", ["api_key", "query", "path", "password", "header", "body", "nested_body"])
def test_key_reaches_only_the_endpoint(tmp_path, caplog, location):
    caplog.set_level(logging.DEBUG)
    quoted_key = KEY.replace("/", "%2F").replace("+", "%2B")

    def echo_request(request):
        echo = f"{request.path} {request.headers['authorization']} {request.headers.get('x-key')}"
        echo += f" {request.body.get('api_key')} {request.body.get('provider')}"
        assert "0123456789" in echo or "Basic " in echo
        return create_reply(create_call("bye"), content=echo) if len(endpoint.requests) != 2 else (403, {"error": echo})

    with run_endpoint(echo_request) as endpoint:
        url, options = {
            "api_key": (endpoint.url, {"api_key": f"{KEY}\n"}),
            "query": (f"{endpoint.url}?key={quoted_key}", {}),
            "path": (endpoint.url.replace("/v1", f"/{quoted_key}/v1"), {}),
            "password": (endpoint.url.replace("//", f"//alice:{quoted_key}@"), {}),
            "header": (endpoint.url, {"extra_headers": {"X-Key": f"Bearer {KEY}"}}),
            "body": (endpoint.url, {"extra_body": {"api_key": KEY}}),
            "nested_body": (endpoint.url, {"extra_body": {"provider": [{"accessToken": KEY}]}}),
        }[location]
        agent = ChatAgent(url, "model", concurrency=1, **options)
        with pytest.raises(EndpointError, match=r"403.*\[redacted\]") as error:
            evaluate(agent, TASK, dialogues=2, out=tmp_path)
        result = evaluate(agent, TASK, dialogues=2, out=tmp_path)
    assert endpoint.requests[0].path.partition("?")[0].endswith("/v1/chat/completions")
    assert error.value.__context__ is None and "HTTP Request" in caplog.text
    outputs = [repr(agent), str(result), read_files(tmp_path), caplog.text, *traceback.format_exception(error.value)]
    assert not any("0123456789" in output or "YWxpY2U6" in output for output in outputs)


def test_long_strings_of_extra_body_are_redacted_from_errors():
    with run_endpoint(lambda request: (422, {"detail": request.body["account"]})) as endpoint:
        agent = ChatAgent(endpoint.url, "model", extra_body={"account": KEY})
        with pytest.raises(EndpointError, match=r'"detail": "\[redacted\]"'):
            evaluate(agent, TASK, dialogues=1)


@pytest.mark.parametrize("is_configured", [False, True])
def test_ambient_credentials_go_only_to_their_own_endpoint(monkeypatch, is_configured):
    variables = {"API_KEY": "secret-1", "ORG_ID": "secret-2", "CUSTOM_HEADERS": "X-Token: secret-3"}
    with run_endpoint(say_bye) as endpoint:
        for name, value in (variables | ({"BASE_URL": f"{endpoint.url}/"} if is_configured else {})).items():
            monkeypatch.setenv(f"OPENAI_{name}", value)
        evaluate(ChatAgent(endpoint.url, "model"), TASK, dialogues=1)
    assert str(endpoint.requests[0].headers).count("secret-") == (3 if is_configured else 0)


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ({"base_url": f"localhost:8000/v1?key={KEY}"}, "base_url must be an http or https URL"),
        ({"base_url": f"http://user:{KEY}@localhost/v1"}, "base_url must be an http or https URL"),
        ({"base_url": None}, "base_url must be an http or https URL"),
        ({"model": ""}, "model must be a name"),
        ({"api_key": f"{KEY}\nX: y"}, "api_key must be a string of printable"),
        ({"concurrency": 0}, "concurrency must be from 1 to 1000, got 0"),
        ({"timeout": float("nan")}, "timeout must be a positive, finite number of seconds, got nan"),
        ({"stream": True}, r"ChatAgent sets \['stream'\] itself"),
    ],
)
def test_invalid_argument_is_named(arguments, expected_message):
    with pytest.raises((TypeError, ValueError), match=expected_message) as error:
        ChatAgent(**{"base_url": "http://127.0.0.1:1/v1", "model": "model"} | arguments)
    assert "0123456789" not in str(error.value)


def test_missing_extra_is_named():
    script = """
import sys
sys.modules.update(openai=None, openenv=None, datasets=None, transformers=None, trl=None, torch=None)
from dialgym import llm
llm.export_dialogues("demo/env1", dialogues=1)
llm.make_trl_environment("demo/env1")().reset()
for function, arguments in (llm.ChatAgent, 2), (llm.create_openenv_app, 1), (llm.make_trl_dataset, 1):
    try:
        function(*["demo/env1"] * arguments)
    except ImportError as error:
        print(str(error).split()[-1])
"""
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert output.split() == ["dialgym[openai]", "dialgym[openenv]", "dialgym[trl]"]
