"""action_mode="text": tools, their errors and limits, batches, copies and scoring, on both transports."""

import copy
import html
import json
import pickle
import random

import gymnasium
import jsonschema
import pytest
from gymnasium.utils.env_checker import check_env

import dialgym as client

TASK = "demo/env3"
END = "The dialogue has ended."


def make_call(name, /, **arguments):
    return {"name": name, "arguments": arguments}


def make_started(task=TASK, **keywords):
    env = client.make(task, action_mode="text", **keywords)
    env.reset(seed=101)
    return env


def assert_calls_reproduce_the_policy(task, policy, dialogue_count=40):
    """Compares each turn's reward with that of the policy's own actions."""
    dialogues = client.collect_dialogues(task, policy=policy, dialogues=dialogue_count, seed=101)
    expected = client.collect_dataset(task, policy=policy, dialogues=dialogue_count, seed=101)
    steps = [step for dialogue in dialogues for step in dialogue["steps"]]
    assert [step["reward"] for step in steps if step["reward"]] == expected["rewards"].tolist()

    tools = client.make(task, action_mode="text").tools
    validators = {}
    for function in (tool["function"] for tool in tools):
        jsonschema.Draft202012Validator.check_schema(function["parameters"])
        schema = function["parameters"] | {"additionalProperties": False}
        validators[function["name"]] = jsonschema.Draft202012Validator(schema)
    for step in steps[:200]:
        validators[step["call"]["name"]].validate(step["call"]["arguments"])
    return dialogues


@pytest.mark.parametrize("policy", ["handcrafted", "random"])
@pytest.mark.parametrize("task", ["demo/env1", "demo/env4", "demo/ser45", "travel-demo/b", "travel-demo/hard-c"])
def test_a_policys_tool_calls_give_its_rewards(task, policy):
    assert_calls_reproduce_the_policy(task, policy)


@pytest.mark.parametrize("task", ["cr/env3", "sfr/env6", "lap11/env3"])
def test_tool_calls_give_the_rewards_on_benchmark_domains(task, data):
    assert_calls_reproduce_the_policy(task, "handcrafted", 200)


@pytest.mark.parametrize("policy", ["handcrafted", "random"])
@pytest.mark.parametrize("task", ["multiwoz/convlab3", "multiwoz/strict", "multiwoz/noisy"])
def test_tool_calls_give_the_rewards_on_multiwoz(task, policy, multiwoz):
    assert_calls_reproduce_the_policy(task, policy)


@pytest.mark.parametrize(("task", "tool", "key"), [(TASK, "inform", "name"), ("travel-demo/c", "offer", "id")])
def test_exported_offers_follow_a_search_that_shows_them(task, tool, key):
    for dialogue in client.collect_dialogues(task, dialogues=50, seed=101):
        shown = set()
        for step in dialogue["steps"]:
            if step["call"]["name"].startswith("search"):
                shown |= {line.split(" | ")[0] for line in step["observation"].splitlines()[2:]}
            assert step["call"]["name"] != tool or step["call"]["arguments"][key] in shown


class ReplayAgent:
    """Sends recorded acts as tool calls."""

    def __init__(self, task, transcripts):
        self.converter = make_started(task)
        self.transcripts = iter(transcripts)

    def reset(self):
        self.acts = [turn["reply"] for turn in next(self.transcripts)["turns"]]

    def __call__(self, observation, info, tools, instructions):
        assert isinstance(observation, str)
        assert (tools, instructions) == (self.converter.tools, self.converter.instructions)
        act = client.Act.parse(self.acts[info["turn_count"]])
        if act.type != "inform":
            return self.converter.convert_to_tool_calls(act)[-1]
        if act.get("name") != "none":
            return make_call("inform", name=act.get("name"), slots=[item.slot for item in act.items])
        constraints = {item.slot: item.value for item in act.items if item.slot != "name"}
        return make_call("no_match", other_than=[item.value for item in act.items if item.negated], **constraints)


def test_handcrafted_as_tool_calls_scores_verifies_and_is_reported(dialgym, configure, tmp_path):
    expected = dialgym.json("run", "--task", TASK, "--policy", "handcrafted", "--test", 60, "--transcript", "t.jsonl")
    agent = ReplayAgent(TASK, map(json.loads, (tmp_path / "t.jsonl").read_text().splitlines()))
    keywords = configure(dialogues=60, out=tmp_path / "board")
    result = client.evaluate(agent, TASK, action_mode="text", name="replay", budget=0, **keywords)
    for key in "success", "reward", "turns", "failures":
        assert result["test"][key] == expected["test"][key]
    assert result["test"]["own_acts"]

    (result_file,) = tmp_path.glob("board/*/result.json")
    assert json.loads(result_file.read_text())["action_mode"] == "text"
    dialgym("verify", result_file.parent)
    assert "own acts" in dialgym("report", "board", "--out", "report").stdout
    (page,) = tmp_path.glob("report/*.html")
    for line in client.ScoredEnv(TASK, name="reader", action_mode="text").reset()[0].splitlines():
        assert f"{line}<br>" in html.unescape(page.read_text())
    assert "{&quot;name&quot;:&quot;request&quot;" in page.read_text()


def test_text_does_not_change_the_dialogue(transport):
    keys = ["nbest", "expert_action"]
    text_env = client.make(TASK, action_mode="text", info_keys=keys, **transport)
    act_env = client.make(TASK, action_mode="act", info_keys=keys)
    for seed in range(101, 106):
        text_info, act_info, done = text_env.reset(seed=seed)[1], act_env.reset(seed=seed)[1], False
        while not done:
            assert text_info["nbest"] == act_info["nbest"]
            assert text_env.step(make_call("search"))[1:3] == (0, False)
            assert text_env.step("Hello!")[1:3] == (0, False)
            observation, reward, done, _, text_info = text_env.step(text_info["expert_action"])
            _, *outcome, _, act_info = act_env.step(act_info["expert_action"])
            assert [reward, done] == outcome
        assert (observation, text_info["success"]) == (END, act_info["success"])


def test_a_wide_table_with_awkward_names_has_short_tools_and_an_escaped_report(dialgym, tmp_path, monkeypatch):
    """Its entities share names, which have quotes and markup, and its columns have the names of parameters."""
    generator, columns = (
        random.Random(101),
        ["page", "variant", "other_than", *(f"column_{index}" for index in range(21))],
    )
    names = [f'<b>"inn", no. {index}\\' for index in range(100)] * 2
    rows = [{"name": name} | {column: f"{column} {generator.randrange(6)}" for column in columns} for name in names]
    (tmp_path / "wide.json").write_text(json.dumps(rows))
    monkeypatch.setenv("DIALGYM_DATA", str(tmp_path))
    dialgym("data", "import", "domain", "wide.json", "--to", tmp_path, "--name-column", "name")
    dialogues = assert_calls_reproduce_the_policy("wide/env1", "handcrafted")
    assert any("variant_" in step["call"]["arguments"] for dialogue in dialogues for step in dialogue["steps"])
    assert len(json.dumps(make_started("wide/env1").tools)) < 7000

    rules = tmp_path / "pydial/wide-rules.json"
    rules.write_text(json.dumps(json.loads(rules.read_text()) | {"public": True}))
    offer = make_call("inform", name=names[0])
    client.evaluate(lambda _: offer, "wide/env1", action_mode="text", name="a", dialogues=2, out=tmp_path / "board")
    dialgym("report", "board", "--out", "report")
    (page,) = (path.read_text() for path in tmp_path.glob("report/*.html"))
    assert "&quot;name&quot;:&quot;&lt;b&gt;" in page and '<b>\\"inn' not in page


def test_variant_selects_among_the_rows_of_a_name(dialgym, tmp_path, monkeypatch):
    rows = [f"bike {index // 2},{['black', 'red'][index % 2]},{['road', 'city'][index // 6]}" for index in range(12)]
    (tmp_path / "bikes.csv").write_text("\n".join(["name,colour,type", *rows]))
    monkeypatch.setenv("DIALGYM_DATA", str(tmp_path))
    dialgym("data", "import", "domain", "bikes.csv", "--to", tmp_path, "--name-column", "name")
    env = make_started("bikes/env1", info_keys=["nbest"])
    (inform,) = (tool["function"] for tool in env.tools if tool["function"]["name"] == "inform")
    assert "variant" in env.instructions and inform["parameters"]["properties"]["variant"]["description"]
    table = env.step(make_call("search", name="bike 0", entity_type="road"))[0].splitlines()[1:]
    assert table == ["name | colour | variant", "bike 0 | black | 1", "bike 0 | red | 2"]
    assert "differ in colour; give variant" in env.step(make_call("inform", name="bike 0", slots=["colour"]))[0]
    assert (
        env.step(make_call("inform", name="bike 0", slots=["colour"], variant=2))[4]["system_act"].get("colour")
        == "red"
    )
    env.reset()
    assert not env.step(make_call("inform", name="bike 0", slots=["entity_type"]))[4]["tool_error"]

    dialogues = assert_calls_reproduce_the_policy("bikes/env1", "handcrafted")
    openings = " ".join(dialogue["observation"] for dialogue in dialogues)
    assert "road type" in openings and "entity" not in openings


def test_a_search_pages_through_the_databases_matches(transport):
    env = make_started(**transport)
    rows = env.query_database({"pricerange": "cheap"})
    page_count, lines = -(-len(rows) // 5), []
    for page in range(1, page_count + 1):
        env.reset()
        summary, header, *page_lines = env.step(make_call("search", pricerange="Cheap", page=page))[0].splitlines()
        assert (summary, header) == (f"{len(rows)} matches, page {page} of {page_count}", "name | area | food")
        lines += page_lines
    assert lines == [f"{row['name']} | {row['area']} | {row['food']}" for row in rows]


def test_travel_searches_take_bounds_that_are_not_in_the_database():
    env = make_started("travel-demo/a")
    city = env.query_database({"subtask": "hotel"})[0]["destination"]
    stays = env.query_database({"subtask": "hotel", "destination": city})
    flights = env.query_database({"subtask": "flight", "destination": city})
    for tool, bounds, count in [
        ("search_hotels", {"stars": 3.2}, sum(float(row["stars"]) >= 3.2 for row in stays)),
        ("search_hotels", {"stars": 9}, 0),
        ("search_flights", {"start_date": "2000-01-01", "end_date": "2099-01-01"}, len(flights)),
        ("search_flights", {"end_date": "2030-06-15"}, sum(row["end_date"] <= "2030-06-15" for row in flights)),
        ("search_flights", {"start_date": "2099-01-01"}, 0),
    ]:
        assert env.step(make_call(tool, destination=city, **bounds))[0].startswith(f"{count} match")


def test_every_form_of_a_call_has_the_same_effect(transport):
    function = {"name": "request", "arguments": '{"slot": "FOOD", "unused": null}'}
    wrapped = {"id": "call_1", "type": "function", "function": function}
    forms = [make_call("request", slot="food"), function, wrapped, json.dumps(wrapped, indent=2)]
    results = [make_started(**transport).step(form) for form in forms]
    assert results == [make_started().step(forms[0])] * len(forms)
    assert results[0][1:] == (-1, False, False, {"tool_error": False, "turn_count": 1})


def create_cycle():
    cycle = {}
    cycle["name"] = cycle
    return cycle


def test_a_malformed_call_gets_an_error_that_names_its_cause(transport):
    env = make_started(**transport)
    name = env.query_database({})[0]["name"]
    for call, message in [
        *((text, "expected one tool call") for text in ("Hello!", "reset", "", None, 3, [], object(), create_cycle())),
        ('{"name": "bye"', "not valid JSON"),
        ('{"name": "bye", "name": "search"}', "the key 'name' twice"),
        ('{"name":' * 100, "nested deeper than the limit of 64"),
        ("{" * 1_000_000, "longer than 16384 bytes"),
        ({"arguments": {}}, "no tool's name"),
        ({"name": "search", "food": "thai"}, "unknown key 'food'"),
        ({"name": "search", "arguments": [1]}, "expected a JSON object"),
        (make_call("serch\ud800\n"), "unknown tool 'serch? '"),
        (make_call("requets"), "did you mean 'request'?"),
        (make_call("request"), "request needs the argument slot"),
        (make_call("request", slots="food"), "no parameter 'slots'; did you mean 'slot'?"),
        (make_call("request", slot="phone"), "invalid slot 'phone'; expected one of area, food, pricerange"),
        (make_call("request", slot=["food"]), "expected a string"),
        (make_call("request", slot="food\0"), "NUL"),
        (make_call("confirm", slot="area", value="harbor"), "did you mean 'harbour'?"),
        (make_call("select", slot="area", values=["market"]), "2 different values"),
        (make_call("search", page=0), "expected an integer from 1"),
        (make_call("search", page=99), "the last is 22"),
        (make_call("inform", name="dontcare"), "0 rows with the name"),
        (make_call("inform", name=name, slots=["area", "food", "phone", "hours", "seats", "special"]), "limit is 5"),
        (make_call("no_match"), f'name="{name}" matches'),
        (make_call("bye", more=True), "no parameter 'more'"),
    ]:
        env.reset()
        observation, *outcome = env.step(call)
        assert observation.startswith("Error: ") and message in observation
        assert outcome == [0, False, False, {"tool_error": True, "turn_count": 0}]


@pytest.mark.parametrize(("call", "free_count"), [("nonsense", 2), (make_call("search"), 10)])
def test_stalling_loses_every_turn(call, free_count):
    env, rewards, done = make_started(), [], False
    while not done:
        observation, reward, done, _, info = env.step(call)
        rewards.append(reward)
    assert rewards == ([0] * free_count + [-1]) * 25
    assert (observation, info["success"], info["turn_count"]) == (END, False, 25)


@pytest.mark.usefixtures("multiwoz")
def test_calls_with_more_make_one_turn():
    env = make_started("multiwoz/strict", info_keys=["nbest"])
    first = make_call("select", domain="hotel", values={"area": ["north", "south"]}, more=True)
    assert env.step(first)[:2] == ("Go on.", 0)
    assert env.step(make_call("request", domain="hotel", slots=["food"]))[4]["tool_error"]
    _, reward, _, _, info = copy.deepcopy(env).step(make_call("request", domain="hotel", slots=["stars"]))
    assert (reward, str(info["system_act"])) == (
        -1,
        'select(hotel-area="north",hotel-area="south");request(hotel-stars)',
    )
    env.reset()
    assert [env.step(make_call("greet", more=True))[1] for _ in range(67)] == [0] * 66 + [-1]


@pytest.mark.usefixtures("multiwoz")
def test_an_unknown_multiwoz_value_gets_its_slots_choices():
    env = make_started("multiwoz/strict")
    assert "ref for a booking's reference" in env.instructions
    for tool, domain, values, message in [
        ("search", "hotel", {"parking": True}, "unknown parking 'true'; expected one of no, yes"),
        ("search", "hotel", {"area": "martian"}, "expected one of centre, east, north, south, west"),
        ("inform", "restaurant", {"food": "italain"}, "did you mean 'italian'?"),
        ("search", "train", {"leave_at": "8.45 am"}, "HH:MM, such as 08:45"),
        ("inform", "taxi", {"leave_at": "8:45"}, "HH:MM, such as 08:45"),
        ("book", "hotel", {"book_day": "fridy"}, "did you mean 'friday'?"),
        ("book", "hotel", {"book_people": "a pair"}, "a count in digits"),
        ("inform", "hotel", {"ref": "XYZ"}, "a search's column ref"),
        ("inform", "taxi", {"destination": "mars"}, "as the user or a search gave it"),
    ]:
        env.reset()
        assert message in env.step(make_call(tool, domain=domain, values=values))[0]


def generate_call(generator, tools, words):
    """Returns a call with arguments of any type, and now and then damages its text."""
    function = generator.choice(tools)["function"]

    def generate_value(schema):
        choices = schema.get("items", schema).get("enum") or words
        kind = schema["type"] if generator.random() < 0.9 else generator.choice(["array", "object", "integer"])
        return {
            "string": lambda: generator.choice(choices),
            "integer": lambda: generator.choice([1, 2, 3, -1, 1e99]),
            "boolean": lambda: generator.random() < 0.5,
            "array": lambda: generator.choices(choices, k=generator.randrange(4)),
            "object": lambda: {generator.choice(["area", "name", "type", "none", "ref", ")"]): generator.choice(words)},
        }[kind]()

    parameters = function["parameters"]
    names = [
        name for name in parameters["properties"] if name in parameters.get("required", []) or generator.random() < 0.3
    ]
    text = json.dumps(
        make_call(function["name"], **{name: generate_value(parameters["properties"][name]) for name in names})
    )
    position = generator.randrange(len(text))
    return text[:position] + generator.choice('"\\{,\0é') + text[position + 1 :] if generator.random() < 0.1 else text


@pytest.mark.parametrize("task", [TASK, "travel-demo/b", "travel-demo/hard-a", "multiwoz/convlab3", "multiwoz/noisy"])
def test_random_calls_never_raise_and_score_as_their_acts(task, request):
    if task.startswith("multiwoz"):
        request.getfixturevalue("multiwoz")
    generator = random.Random(101)
    env, act_env = make_started(task, info_keys=["nbest"]), client.make(task, action_mode="act")
    tools = [tool for tool in env.tools if tool["function"]["name"] != "bye"]
    rows = generator.sample(env.query_database({}), 10)
    words = [value for row in rows for value in row.values()] + ["dontcare", "none", "", '");bye("', "x" * 300]
    error_counts = {False: 0, True: 0}
    for seed in range(101, 116):
        (_, previous), _, done, free_count = env.reset(seed=seed), act_env.reset(seed=seed), False, 0
        while not done:
            observation, reward, done, _, info = env.step(generate_call(generator, tools, words))
            error_counts[info["tool_error"]] += 1
            assert len(observation) < 2500
            if info["turn_count"] == previous["turn_count"]:
                free_count += 1
                assert (reward, done) == (0, False) and free_count <= 8 + 64 + 2
            else:
                _, *outcome, _, act_info = act_env.step("" if info["tool_error"] else info["system_act"])
                assert ([reward, done], info["nbest"]) == (outcome, act_info["nbest"])
                previous, free_count = info, 0
    assert min(error_counts.values()) > 100


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_keeps_the_turns_counts(duplicate):
    env = make_started()
    for call in "a", "b", "c", make_call("request", slot="food"), "d", "e":
        env.step(call)
    branch = duplicate(env)
    calls = ["f", make_call("request", slot="area"), make_call("bye")]
    results = [env.step(call) for call in calls]
    assert [branch.step(call) for call in calls] == results
    assert "The turn is lost" in results[0][0]
    assert branch.reset() == env.reset()


@pytest.mark.parametrize("mode", [gymnasium.vector.AutoresetMode.NEXT_STEP, gymnasium.vector.AutoresetMode.SAME_STEP])
def test_a_batch_equals_its_environments(transport, mode):
    count = 24  # With the padding, a step exceeds the size of one request.
    batch = client.make_vec(TASK, count, action_mode="text", autoreset_mode=mode, **transport)
    singles = gymnasium.vector.SyncVectorEnv(
        [lambda: client.make(TASK, action_mode="text")] * count, autoreset_mode=mode
    )
    seeds, generator = list(range(101, 101 + count)), random.Random(101)
    assert batch.reset(seed=seeds)[0] == singles.reset(seed=seeds)[0]
    choices = [make_call("request", slot="food"), make_call("search"), make_call("bye"), {}]
    for _ in range(20):
        calls = [json.dumps(generator.choice(choices)) + " " * 16_000 for _ in range(count)]
        *actual, info = batch.step(calls)
        *expected, expected_info = singles.step(calls)
        assert list(map(list, actual)) == list(map(list, expected))
        assert actual[0] in batch.observation_space
        assert info["tool_error"].tolist() == expected_info["tool_error"].tolist()
        assert list(info.get("final_obs", [])) == list(expected_info.get("final_obs", []))


def test_a_transcript_has_the_text_and_the_calls(transport):
    env = client.make(TASK, action_mode="text", render_mode="ansi", **transport)
    texts, call = [env.reset(seed=101)[0]], make_call("request", slot="food")
    for _ in range(3):
        env.step("<script>")
    texts.append(env.step(call)[0])
    turns = env.transcript()["turns"]
    assert ([turn["text"] for turn in turns], turns[0]["tool_calls"], turns[0]["wasted"]) == (texts, [call], 1)
    assert "script" not in json.dumps(turns)
    assert f"user    {texts[1].splitlines()[0]}\n" in env.render()


def test_gymnasium_accepts_the_environment():
    check_env(client.make(TASK, action_mode="text"), skip_render_check=True)


def test_validate_counts_turns_and_not_calls():
    scores = client.validate(lambda observation: "?", TASK, dialogues=2, action_mode="text")
    assert scores == {"success": 0, "reward": -25, "turns": 25}


@pytest.mark.parametrize(
    ("task", "keywords", "message"),
    [
        (TASK, {"encoder": "history"}, "cannot be combined with the encoder"),
        (TASK, {"on_masked": "error"}, "an invalid call is a tool error"),
        ("oracle/lstm", {}, "needs a task with the text extension"),
    ],
)
def test_unsupported_settings_are_rejected(task, keywords, message):
    with pytest.raises(client.RequestError, match=message):
        client.make(task, action_mode="text", **keywords)


def test_the_protocol_takes_tool_calls_as_text(serve):
    connection = serve().client()
    assert connection("open", task=TASK, action_mode="text", format="dense")["error"] == "bad_request"
    connection("open", task=TASK, action_mode="text", envs=2)
    assert connection("tools")["tools"] == client.make(TASK, action_mode="text").tools
    first = connection("reset", seed=101)
    assert connection("step", actions=[0, None])["error"] == "bad_action"
    assert connection("convert", act="request(phone)")["error"] == "bad_action"
    reply = connection("step", actions=[json.dumps(connection("convert", act="bye")["tool_calls"][0]), None])
    assert (reply["observations"], reply["turn_counts"]) == ([END, first["observations"][1]], [1, 0])
