"""Gymnasium's NumpyToTorch and TorchRL on the client. The imports are inside the tests, because they load PyTorch."""

import gymnasium
import pytest
from gymnasium.vector import AutoresetMode

import dialgym

pytestmark = pytest.mark.heavy
TASK = "demo/env3"


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
def test_numpy_to_torch_converts_the_last_step(mode):
    import torch

    envs = gymnasium.wrappers.vector.NumpyToTorch(dialgym.make_vec(TASK, 4, autoreset_mode=mode))
    envs.reset(seed=1)
    results = [envs.step(torch.zeros(4, dtype=torch.long)) for _ in range(30)]
    failures = torch.cat([info["failure"][done] for _, _, done, _, info in results if done.any()])
    assert len(failures) >= 4 and failures.min() >= 0
    envs.close()


@pytest.mark.parametrize("mode", [None, AutoresetMode.SAME_STEP, AutoresetMode.DISABLED])
def test_torchrl_rolls_out_past_the_end_of_a_dialogue(mode):
    from torchrl.envs import GymWrapper

    env = GymWrapper(dialgym.make_vec(TASK, 3, autoreset_mode=mode) if mode else dialgym.make(TASK))
    env.set_seed(1)
    rollout = env.rollout(60, break_when_any_done=False)
    assert rollout["next", "done"].sum() >= 2
    assert rollout["next", "observation"][rollout["next", "done"].squeeze(-1)].sum(-1).min() > 0
    env.close()
