"""Remote environments after their session is lost."""

import contextlib

import numpy as np
import pytest
from gymnasium.vector import AutoresetMode
from waiting import wait_until

import dialgym as client

TASK = "demo/env3"


@pytest.fixture
def restart_server(serve, tmp_path_factory):
    """Each call replaces the server with a new one on the same address, which it returns."""
    address, servers = f"ipc://{tmp_path_factory.mktemp('s')}/socket", []

    def restart(*arguments):
        if servers:
            servers.pop().stop()
        servers.append(serve(*arguments, bind=address))
        return address

    return restart


def test_reset_continues_the_stream_after_a_server_restart(restart_server):
    with client.make(TASK, address=restart_server()) as env, client.make(TASK) as expected_env:
        for seed in 5, None, None:
            env.reset(seed=seed)
            expected_env.reset(seed=seed)
        restart_server()
        with pytest.raises(client.RequestError, match=r"reset\(\).*unknown_session"):
            env.step(0)
        for seed in None, 9:
            assert np.array_equal(env.reset(seed=seed)[0], expected_env.reset(seed=seed)[0])
            assert env.transcript(True) == expected_env.transcript(True)
            restart_server()


@pytest.mark.parametrize("mode", list(AutoresetMode))
def test_batch_continues_every_stream_after_a_server_restart(restart_server, mode):
    envs = client.make_vec(TASK, 4, address=restart_server(), autoreset_mode=mode)
    expected_envs = client.make_vec(TASK, 4, autoreset_mode=mode)
    for batch in envs, expected_envs:
        batch.reset(seed=1)
        batch.reset(seed=2, options={"reset_mask": np.arange(4) == 1})
        batch.reset(seed=[None, None, 2**64 - 1, None])
        for actions in np.random.default_rng(1).integers(16, size=(80, 4)):
            done = batch.step(actions)[2]
            if mode is AutoresetMode.DISABLED and done.any():
                batch.reset(options={"reset_mask": done})
    restart_server()
    with pytest.raises(client.RequestError, match="without a mask"):
        envs.reset(options={"reset_mask": np.arange(4) == 1})
    assert np.array_equal(envs.reset()[0], expected_envs.reset()[0])
    assert all(envs.transcript(index, True) == expected_envs.transcript(index, True) for index in range(4))
    envs.close()


@pytest.mark.heavy
def test_sb3_vec_env_recovers_from_a_server_restart(restart_server):
    from dialgym.sb3 import VecEnv

    with contextlib.closing(VecEnv(TASK, 3, address=restart_server())) as envs:
        envs.seed(1)
        expected = envs.reset()
        restart_server()
        envs.seed(1)
        assert np.array_equal(envs.reset(), expected)


def test_reset_recovers_from_idle_expiry(serve):
    server = serve("--idle", 1, "--max-sessions", 1)
    other_client = server.client()
    with client.make(TASK, address=server.address) as env:
        expected, _ = env.reset(seed=1)
        wait_until(lambda: "session" in other_client("open", task=TASK))
        other_client("close")
        assert np.array_equal(env.reset(seed=1)[0], expected)


def test_reset_rejects_a_task_that_has_changed(dialgym, restart_server):
    dialgym("run", "--task", TASK, "--encoder", "sorted", "--policy", "random", "--test", 1, "--out", "sorted")
    with client.make(TASK, address=restart_server()) as env:
        restart_server("--encoder", "sorted")
        with pytest.raises(client.DialgymError, match=r"has changed.*encoder"):
            env.reset()


def test_scored_session_is_not_reopened(restart_server):
    with client.ScoredEnv(TASK, name="agent", address=restart_server("--out", "out")) as env:
        restart_server("--out", "out")
        with pytest.raises(client.RequestError, match="unknown_session"):
            env.reset()
