"""The environments on both transports, against Gymnasium's own checks and classes."""

import contextlib
import doctest
import json
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AutoresetMode, SyncVectorEnv

import dialgym

TASK = "demo/env3"


@pytest.mark.filterwarnings("error")
def test_passes_gymnasium_env_checker(transport):
    with dialgym.make(TASK, **transport) as env:
        check_env(env)


def test_docstring_examples_pass():
    for module in dialgym, dialgym.acts, dialgym.dataset, dialgym.scoring:
        summary = doctest.testmod(module)
        assert summary.attempted > 0 and summary.failed == 0


def test_is_registered_with_gymnasium(transport):
    tasks = [task for task in dialgym.list_tasks(**transport) if task.startswith("demo/")]
    assert tasks and all(f"dialgym/{task.replace('/', '-')}" in gymnasium.registry for task in tasks)
    with gymnasium.make("dialgym/demo-env1", render_mode="ansi", **transport) as env:
        env.reset(seed=1)
        env.step(env.unwrapped.action_names.index("request_food"))
        assert "system  request(food)" in env.render()
    with contextlib.closing(gymnasium.make_vec("dialgym/demo-env1", 3, **transport)) as envs:
        assert isinstance(envs, dialgym.VectorEnv) and envs.reset()[0].shape == (3, 264)


def test_gymnasium_id_of_an_imported_domain(request, monkeypatch):
    monkeypatch.delenv("DIALGYM_DATA", raising=False)
    run_dialgym = request.getfixturevalue("dialgym")
    assert "dialgym/hotels-env3" not in gymnasium.registry
    run_dialgym("data", "import", "domain", request.config.rootpath / "examples/domain/hotels.csv")
    with gymnasium.make("dialgym/hotels-env3") as env:
        assert env.unwrapped.task == "hotels/env3"
    with pytest.raises(dialgym.RequestError, match="did you mean 'dialgym/hotels-env3'"):
        gymnasium.make("dialgym/hotls-env3")


def test_in_process_environment_starts_no_process_and_loads_only_what_it_needs():
    program = """
import pathlib, subprocess, sys, gymnasium
from gymnasium import registry
subprocess.Popen.__init__ = None
import dialgym
assert "dialgym._native" not in sys.modules
dialgym.make("demo/env3").reset()
assert not {"zmq", "PIL", "torch"} & sys.modules.keys()
assert "libtorch" not in pathlib.Path("/proc/self/maps").read_text()
gymnasium.register("Mine-v0", "gymnasium.envs.classic_control:CartPoleEnv")
assert gymnasium.make("Mine-v0").spec.id in registry
"""
    subprocess.run([sys.executable, "-c", program], check=True, timeout=120)


def test_without_the_runtime_only_an_address_works(serve):
    program = f"""
import sys, gymnasium, pytest
sys.modules["dialgym._native"] = None
import dialgym
env = gymnasium.make("dialgym/travel-demo-a", address={serve().address!r})
assert env.task == "travel-demo/a" and env.reset()[0] in env.observation_space
assert "dialgym/demo-env3" not in gymnasium.registry
for call in dialgym.list_tasks, lambda: dialgym.make("demo/env3"), lambda: dialgym.evaluate(max, "demo/env3"):
    pytest.raises(dialgym.RuntimeUnavailable, call).match("pip install.*address")
"""
    subprocess.run([sys.executable, "-c", program], check=True, timeout=120)


def test_rgb_array_shows_the_dialogue(transport):
    with gymnasium.make("dialgym/demo-env1", render_mode="rgb_array", **transport) as env:
        env.reset(seed=1)
        first_frame = env.render()
        env.step(0)
        second_frame = env.render()
    assert first_frame.shape == second_frame.shape == (480, 640, 3)
    assert 0 < np.count_nonzero(first_frame < 128) < np.count_nonzero(second_frame < 128)


def test_numpy_scalars_as_arguments(transport):
    options = {"error_rate": np.float32(0.2)}
    with dialgym.make(TASK, task_options=options, timeout=np.float32(30), **transport) as env:
        assert env.description["error_rate"] == 0.2
        expected, _ = env.reset(seed=np.uint8(5))
        assert env.transcript(np.True_) == env.transcript(True)
    envs = dialgym.make_vec(TASK, np.int32(2), task_options={"error_rate": np.array(0.2)}, **transport)
    for seed in np.int64(5), np.array(5), np.array([5, 6]):
        assert np.array_equal(envs.reset(seed=seed)[0][0], expected)
    envs.close(terminate=True)
    assert envs.closed
    with pytest.raises(ValueError, match=r"task_options\['error_rate'\].*nan"):
        dialgym.make(TASK, task_options={"error_rate": np.float32("nan")}, **transport)


def test_agent_that_ignores_masks_finishes_episodes(transport):
    outcomes = set()
    with dialgym.make("demo/env1", **transport) as env:
        env.action_space.seed(1)
        for seed in range(60):
            observation, info = env.reset(seed=seed)
            rewards, terminated = [], False
            while not terminated:
                assert observation in env.observation_space and "success" not in info
                assert np.array_equal(info["action_mask"], env.action_masks())
                action = env.action_space.sample(info["action_mask"] if seed % 2 else None)
                observation, reward, terminated, truncated, info = env.step(action)
                rewards.append(reward)
                assert truncated is False
            assert sum(rewards) == 20 * info["success"] - len(rewards)
            assert info["failure"] == env.transcript().get("failure")
            outcomes.add(info["success"])
    assert outcomes == {True, False}


def test_invalid_actions_raise_and_change_nothing(transport):
    def get_error_code(step, action):
        with pytest.raises(dialgym.RequestError) as error:
            step(action)
        return error.value.code

    with (
        dialgym.make(TASK, on_masked="error", **transport) as env,
        contextlib.closing(dialgym.make_vec(TASK, 2, **transport)) as envs,
    ):
        assert get_error_code(env.step, 0) == "not_running"
        env.reset()
        envs.reset()
        assert get_error_code(env.step, env.action_names.index("restart")) == "masked_action"
        for action in -1, 16, 1.5, "bye", None, 2**63 + 1, -(2**63), np.array([1, 2]):
            assert get_error_code(env.step, action) == "bad_action"
        for actions in [0, -1], [0, 16], [0, 1.5], [0, -(2**63)], [0, 2**32]:
            assert get_error_code(envs.step, actions) == "bad_action"
        assert get_error_code(envs.step, [0]) == get_error_code(envs.step, []) == "wrong_length"
        assert env.transcript()["turn_count"] == envs.transcript(0)["turn_count"] == 0


@pytest.mark.parametrize("mode", list(AutoresetMode))
@pytest.mark.parametrize("env_count", [1, 3, 130])
def test_vector_env_matches_sync_vector_env(transport, mode, env_count):
    batch = dialgym.make_vec(TASK, env_count, autoreset_mode=mode, **transport)
    reference_batch = SyncVectorEnv([lambda: dialgym.make(TASK)] * env_count, autoreset_mode=mode)
    assert batch.metadata["autoreset_mode"] is mode
    assert (batch.observation_space, batch.action_space) == (
        reference_batch.observation_space,
        reference_batch.action_space,
    )

    with contextlib.closing(batch), contextlib.closing(reference_batch):
        pairs = [(batch.reset(seed=range(11, 11 + env_count)), reference_batch.reset(seed=11))]
        for step, actions in enumerate(np.random.default_rng(env_count).integers(16, size=(40, env_count))):
            pairs.append((batch.step(actions), reference_batch.step(actions)))
            done = pairs[-1][0][2]
            if done.any() and (mode is AutoresetMode.DISABLED or step % 5 == 0):
                pairs.append(
                    tuple(envs.reset(options={"reset_mask": done.copy()}) for envs in (batch, reference_batch))
                )
            assert np.array_equal(batch.action_masks(), reference_batch.call("action_masks"))

    # Compared only now, so that an array overwritten by a later step would show.
    for (*arrays, info), (*expected_arrays, expected_info) in pairs:
        assert data_equivalence(arrays, expected_arrays, exact=True)
        assert_info_equal(info, expected_info, batch.failure_causes)
    assert any("success" in result[-1] for result, _ in pairs)


def assert_info_equal(info, expected, failure_causes):
    for key in (key for key in expected if not key.startswith("_")):
        mask = expected[f"_{key}"]
        assert np.array_equal(info[f"_{key}"], mask)
        if key == "final_info":
            assert_info_equal(info[key], expected[key], failure_causes)
            continue
        assert info[key].dtype != object
        if key == "failure":
            assert [[*failure_causes, None][index] for index in info[key][mask]] == list(expected[key][mask])
        else:
            assert data_equivalence(info[key][mask], np.stack(expected[key][mask]), exact=True), key


def test_largest_batch_matches_a_single_environment(transport):
    with contextlib.closing(dialgym.make_vec(TASK, 4096, **transport)) as envs, dialgym.make(TASK, **transport) as env:
        assert np.array_equal(envs.reset(seed=range(2**70, 2**70 + 4096))[0][-1], env.reset(seed=2**70 + 4095)[0])
        observations = envs.step(np.ones(4096, np.uint8))[0]
        assert np.array_equal(observations[-1], env.step(1)[0])
        assert observations in envs.observation_space


def test_adjacent_batch_seeds_share_no_stream(transport):
    def get_dialogues(seed):
        envs.reset(seed=seed)
        for _ in range(3):
            envs.step([0] * 32)
        return {json.dumps(envs.transcript(index, reveal_hidden=True)) for index in range(32)}

    with contextlib.closing(dialgym.make_vec(TASK, 32, **transport)) as envs, dialgym.make(TASK, **transport) as env:
        assert len(get_dialogues(1) | get_dialogues(2) | get_dialogues(1)) == 64
        assert np.array_equal(envs.reset(seed=7)[0][0], env.reset(seed=7)[0])


def test_unseeded_environments_differ(transport):
    with (
        contextlib.closing(dialgym.make_vec(TASK, 30, **transport)) as first,
        contextlib.closing(dialgym.make_vec(TASK, 30, **transport)) as second,
    ):
        assert not np.array_equal(first.reset()[0], second.reset()[0])


def test_labels_match_pydial(reference):
    for domain, layout in json.loads((reference / "layouts.json").read_text()).items():
        with dialgym.make(f"{domain}/env1") as env:
            assert env.unwrapped.observation_labels == layout["observation_labels"]
            assert env.unwrapped.action_names == layout["action_names"]


def test_both_transports_give_the_same_dialogues_and_errors(serve):
    def get_trace(**keywords):
        def call(function, *arguments, **more_keywords):
            try:
                trace.append(result := function(*arguments, **more_keywords))
            except dialgym.RequestError as error:
                trace.append(result := (error.code, error.message))
            return result

        trace = []
        for task, options in ("demo/evn3", {}), (TASK, {"eror_rate": 0}), (TASK, {"error_rate": 7}):
            call(dialgym.make, task, task_options=options, **keywords)
        for more_keywords in {"num_envs": 0}, {"num_envs": 4097}, {"split": "test"}, {"info_keys": ["goal"]}:
            call(dialgym.make_vec, TASK, **keywords, **more_keywords)
        for task in TASK, "travel-demo/a":
            with dialgym.make(task, on_masked="error", **keywords) as env:
                trace.append(env.description)
                call(env.transcript)
                call(env.step, 0)
                call(env.reset, seed=3)
                for action in np.random.default_rng(1).integers(len(env.action_names) + 1, size=300):
                    if call(env.step, action)[0].__class__ is str and trace[-1][0] == "not_running":
                        call(env.transcript, True)
                        call(env.reset)
        return trace

    trace = get_trace()
    assert data_equivalence(trace, get_trace(address=serve().address), exact=True)
    codes = {entry[0] for entry in trace if isinstance(entry, tuple) and isinstance(entry[0], str)}
    assert codes == {"unknown_task", "bad_option", "bad_request", "not_running", "bad_action", "masked_action"}


def test_closed_environment_rejects_steps_and_reset_continues_its_stream(transport):
    env, expected_env = dialgym.make(TASK, **transport), dialgym.make(TASK)
    with pytest.raises(dialgym.DialgymError, match="before the first reset"):
        env.action_masks()
    for each in env, expected_env:
        each.reset(seed=1)
    env.close()
    with pytest.raises(dialgym.DialgymError, match="closed"):
        env.step(0)
    assert data_equivalence(env.reset(), expected_env.reset(), exact=True)
    env.close()


@pytest.mark.parametrize("keep", [lambda array: array, lambda array: array[1:][::2], memoryview, np.from_dlpack])
def test_retained_arrays_are_never_overwritten(keep):
    envs, retained = dialgym.make_vec(TASK, 100), []
    envs.reset(seed=1)
    for step in range(30):
        observations = envs.step([step % 3] * 100)[0]
        if step % 3 == 0:
            retained.append((keep(observations), np.array(keep(observations))))
        else:
            observations.flags.writeable = False  # It must not affect a later array.
        del observations
    assert all(np.array_equal(view, expected) for view, expected in retained)


def test_changing_a_returned_array_does_not_change_the_environment(transport):
    envs, expected_envs = dialgym.make_vec(TASK, 100, **transport), dialgym.make_vec(TASK, 100)
    for each in envs, expected_envs:
        each.reset(seed=1)
    expected_envs.step([0] * 100)
    observations, _, _, _, info = envs.step([0] * 100)
    observations[:] = info["action_mask"][:] = 7
    options = {"reset_mask": np.arange(100) < 3}
    assert data_equivalence(envs.reset(options=options), expected_envs.reset(options=options), exact=True)
    envs.close()


def test_invalid_keywords_are_named():
    for keywords, error_class, message in (
        ({"adress": "x"}, TypeError, "adress"),
        ({"error_rate": 0.2}, TypeError, r"task_options=\{.error_rate.: 0.2}"),
        ({"action_mode": "acts"}, ValueError, "action_mode.*'acts'"),
        ({"threads": 0}, ValueError, "threads.*got 0"),
        ({"encoder": 3}, TypeError, "encoder.*got 3"),
        ({"encoder": "histroy"}, dialgym.InputError, "did you mean 'history'"),
        ({"encoder": "runs/nowhere"}, dialgym.InputError, "runs/nowhere"),
        ({"encoder_options": {"a": 1}}, ValueError, "requires an encoder"),
        ({"encoder": "history", "address": "ipc://unused"}, ValueError, "--encoder"),
    ):
        with pytest.raises(error_class, match=message):
            dialgym.make(TASK, **keywords)
