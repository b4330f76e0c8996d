"""Environments under deepcopy, pickle, fork and threads."""

import concurrent.futures
import contextlib
import copy
import functools
import json
import multiprocessing
import pickle
import subprocess
import sys
import threading

import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AsyncVectorEnv, AutoresetMode

import dialgym as client

TASK = "demo/env3"
pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning", "ignore:.*is untrained")

FACTORIES = {
    "single": lambda: client.make(TASK),
    "encoder": lambda: client.make("travel-demo/a", encoder="history", split="validation"),
    "tracker": lambda: client.make_vec(TASK, 3, encoder="neural-tracker"),
    "info": lambda: client.make(TASK, info_keys=["nbest", "clean_target", "expert_action"]),
    "next_step": lambda: client.make_vec(TASK, 130),
    "same_step": lambda: client.make_vec(TASK, 3, autoreset_mode="SameStep", encoder="history"),
    "disabled": lambda: client.make_vec(TASK, 3, autoreset_mode="Disabled"),
}


def run_steps(env, step_count, seed=0):
    """Takes random actions, masked ones included, and returns every result."""
    random, results = np.random.default_rng(seed), []
    for _ in range(step_count):
        results.append(env.step(random.integers(len(env.action_names), size=getattr(env, "num_envs", None))))
        done = results[-1][2]
        if done is True:
            results.append(env.reset())
        elif np.any(done) and env.autoreset_mode is AutoresetMode.DISABLED:
            results.append(env.reset(options={"reset_mask": done}))
    return [*results, env.action_masks(), env.reset()]


def start_dialogues(name):
    env = FACTORIES[name]()
    env.reset()  # Unseeded, so that only the copied state can reproduce the stream.
    run_steps(env, 30)
    for _ in range(2):
        env.step(np.zeros(getattr(env, "num_envs", ()), int))
    return env


def run_in_fork(function):
    receiver, sender = multiprocessing.Pipe(duplex=False)
    child = multiprocessing.get_context("fork").Process(target=lambda: sender.send(function()), daemon=True)
    child.start()
    sender.close()
    assert receiver.poll(120)
    result = receiver.recv()
    child.join()
    return result


@pytest.mark.parametrize("name", FACTORIES)
@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_copy_continues_identically_and_independently(name, duplicate):
    env = start_dialogues(name)
    first_copy, second_copy = duplicate(env), duplicate(env)
    run_steps(first_copy, 10, seed=1)
    first_copy.close()
    expected = run_steps(env, 60)
    del env
    assert data_equivalence(run_steps(second_copy, 60), expected, exact=True)


@pytest.mark.parametrize("name", FACTORIES)
def test_forked_child_continues_identically(name):
    env = start_dialogues(name)
    assert data_equivalence(run_in_fork(lambda: run_steps(env, 60)), run_steps(env, 60), exact=True)


def test_copy_before_the_first_reset_and_after_the_last_step():
    env = client.make(TASK)
    assert np.array_equal(copy.deepcopy(env).reset()[0], env.reset()[0])
    while not env.step(0)[2]:
        pass
    finished = copy.deepcopy(env)
    assert finished.transcript(True) == env.transcript(True)
    with pytest.raises(client.RequestError, match="not_running"):
        finished.step(0)


def test_pickle_opens_in_another_process_and_directory(dialgym, tmp_path, mocks, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run = ("run", "--task", TASK, "--encoder", "mock-encoder", "--policy", "mock-policy", "--test", 1)
    dialgym(*run, "--train", 20, "--out", "saved")
    env = client.make(TASK, encoder="saved", task_options={"error_rate": 0.4})
    env.reset()
    env.step(0)
    pickled = pickle.dumps(env)
    program = """
import pickle, sys
env = pickle.load(sys.stdin.buffer)
print([env.step(1)[0].tolist(), env.reset()[0].tolist()])
"""
    output = subprocess.check_output([sys.executable, "-c", program], input=pickled, cwd="/", timeout=120)
    assert json.loads(output) == [env.step(1)[0].tolist(), env.reset()[0].tolist()]

    (tmp_path / "saved").rename("earlier")
    dialgym(*run, "--train", 200, "--out", "saved")
    with pytest.raises(client.InputError, match="has changed since it was pickled"):
        pickle.loads(pickled)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, pickle.dumps])
def test_remote_and_scored_environments_cannot_be_copied(serve, duplicate):
    address = serve().address
    for env, message in (
        (client.make(TASK, address=address), "remote environment cannot be copied"),
        (client.make_vec(TASK, 2, address=address), "remote environment cannot be copied"),
        (client.ScoredEnv(TASK, name="agent"), "scored environment cannot be copied"),
    ):
        with contextlib.closing(env):
            with pytest.raises(client.CopyError, match=message):
                duplicate(env)
            env.reset()


def test_forked_child_leaves_remote_and_scored_sessions_to_its_parent(serve, tmp_path):
    program = f"""
import os, pathlib, sys, dialgym, pytest
env = dialgym.make({TASK!r}, address={serve().address!r})
scored_env = dialgym.ScoredEnv({TASK!r}, name="agent", dialogues=1, out="out")
expected = env.reset(seed=2)[0]
env.reset(seed=1)
env.step(0)
transcript = env.transcript(True)
for use_env in False, True:
    if os.fork() == 0:
        if use_env:
            pytest.raises(dialgym.RequestError, env.step, 0).match("unknown_session")
            pytest.raises(dialgym.RequestError, scored_env.reset).match("unknown_session")
            assert (env.reset(seed=2)[0] == expected).all()
            env.step(1)
            env.close()
            scored_env.close()
        sys.exit()
    assert os.wait()[1] == 0
assert env.transcript(True) == transcript
assert '"open"' in pathlib.Path("out/attempts.json").read_text() and os.path.exists("out/.dialgym.lock")
scored_env.reset()
while not scored_env.step(0)[2]:
    pass
assert scored_env.result()["test"]["dialogues"] == 1
"""
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True, timeout=120)


def test_fork_while_another_thread_steps(transport):
    def step_until_stopped():
        while not stop.is_set():
            envs.step([0] * 256)

    stop = threading.Event()
    with contextlib.closing(client.make_vec(TASK, 256, **transport)) as envs:
        expected = envs.reset(seed=1)[0]
        thread = threading.Thread(target=step_until_stopped)
        thread.start()
        try:
            assert all(np.array_equal(run_in_fork(lambda: envs.reset(seed=1)[0]), expected) for _ in range(5))
        finally:
            stop.set()
            thread.join()


@pytest.mark.heavy
def test_fork_after_libtorch_has_run(dialgym, tmp_path):
    dialgym("run", "--task", TASK, "--encoder", "ae", "--policy", "lspi", "--train", 30, "--test", 1, "--out", "saved")
    program = f"""
import os, pickle, signal, sys, dialgym, torch
torch.set_num_threads(2)
torch.ones(512, 512) @ torch.ones(512, 512)
envs = dialgym.make_vec({TASK!r}, 256, encoder="saved")
assert torch.get_num_threads() == 2
envs.reset()
if (pid := os.fork()) == 0:
    signal.alarm(100)
    duplicate = pickle.loads(pickle.dumps(envs))
    sys.exit(0 if (duplicate.step([0] * 256)[0] == envs.step([0] * 256)[0]).all() else 1)
assert os.wait()[1] == 0
"""
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True, timeout=300)


def test_async_vector_env_takes_an_existing_environment(transport):
    with client.make(TASK, **transport) as env:
        expected = [env.reset(seed=seed)[0] for seed in (1, 2)]
        factories = [lambda: env, functools.partial(client.make, TASK, **transport)]
        with contextlib.closing(AsyncVectorEnv(factories, context="fork")) as envs:
            assert np.array_equal(envs.reset(seed=1)[0], expected)


def test_threads_share_an_environment(transport):
    def count_dialogues():
        return sum(int(envs.step([0] * 130)[2].sum()) for _ in range(100))

    def read_transcripts():
        return all("turns" in envs.transcript(0) for _ in range(100))

    envs = client.make_vec(TASK, 130, **transport)
    with contextlib.closing(envs), concurrent.futures.ThreadPoolExecutor(3) as pool:
        envs.reset(seed=1)
        expected_dialogue_count = count_dialogues() + count_dialogues()
        envs.reset(seed=1)
        first, second, reader = map(pool.submit, (count_dialogues, count_dialogues, read_transcripts))
        assert first.result() + second.result() == expected_dialogue_count and reader.result()


def test_batch_step_releases_the_gil_and_a_daemon_thread_does_not_abort_the_exit():
    program = f"""
import sys, threading, dialgym
sys.setswitchinterval(1000)  # The main thread runs again only if the other one releases the GIL.
envs = dialgym.make_vec({TASK!r}, 64, threads=1)
envs.reset()
actions = envs.action_space.sample() * 0
def run_steps():
    while True:
        envs.step(actions)
threading.Thread(target=run_steps, daemon=True).start()
"""
    subprocess.run([sys.executable, "-c", program], check=True, timeout=120)


def test_file_option_of_a_users_domain_works_only_in_process(serve, build, tmp_path, monkeypatch):
    monkeypatch.setenv("DIALGYM_PLUGIN_PATH", str(build / "mocks/pretrained"))
    (directory := tmp_path / ("x" * 220)).mkdir()  # The path is longer than any text of a remote request.
    (directory / "weights.txt").write_text("1 0")
    monkeypatch.chdir(directory)
    options = {"weights": "weights.txt"}
    with pytest.raises(client.RequestError, match=r"free text.*forbidden"):
        client.make("one-turn/inherited", task_options=options, address=serve().address)
    env = client.make("one-turn/inherited", task_options=options)
    env.reset()
    pickled = pickle.dumps(env)
    monkeypatch.chdir(tmp_path)
    assert pickle.loads(pickled).step(0)[2]
    (directory / "weights.txt").write_text("2 0")
    with pytest.raises(client.InputError, match="has changed since it was pickled"):
        pickle.loads(pickled)
