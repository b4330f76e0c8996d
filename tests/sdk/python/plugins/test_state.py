"""A Python plugin's saved state."""

import collections
import functools
import io
import json
import random
from pathlib import Path

import numpy as np
import pytest
from results import strip_timings

import dialgym
from dialgym.plugins.adapters import _list_torch_modules
from dialgym.plugins.state import InvalidStateError, dump_state, load_state

Transition = collections.namedtuple("Transition", "features reward")


class ReplayBuffer:
    def __init__(self):
        self.transitions = collections.deque(maxlen=2)


def copy_through_state(value, current=None):
    return load_state(dump_state(value, 0, None, globals()), current, globals())[0]


def create_random_value(generator, depth=0):
    leaves = [None, True, generator.getrandbits(70), generator.random(), "é\n", b"\0", np.float32(0.1), float("inf")]
    if depth == 3 or generator.random() < 0.3:
        return generator.choice([*leaves, dialgym.Act("inform", food='a"b')])
    items = [create_random_value(generator, depth + 1) for _ in range(generator.randrange(4))]
    return generator.choice(
        [items, tuple(items), dict(zip([(1, 2), 3, "a"], items, strict=False)), Transition(1, items)]
    )


def test_random_nested_values_round_trip():
    generator = random.Random(1)
    for _ in range(200):
        value = create_random_value(generator)
        assert repr(copy_through_state(value)) == repr(value)


def test_objects_views_and_aliases_survive():
    def create():
        weights = np.zeros(4)
        table = collections.defaultdict(lambda: collections.defaultdict(float))
        return {
            "buffer": ReplayBuffer(),
            "all": weights,
            "view": weights[:2],
            "best": weights,
            "table": table,
            "f": abs,
        }

    saved = create()
    saved["best"] = np.ones(4)
    saved["all"] += 2
    saved["table"]["a"]["b"] += 3
    saved["buffer"].transitions.append(Transition(np.asfortranarray(np.eye(2, 3)), 1))
    loaded = copy_through_state(saved, create())
    loaded["view"] += 1
    assert (loaded["all"].tolist(), loaded["best"].tolist()) == ([3, 3, 2, 2], [1] * 4)
    assert (loaded["table"]["a"]["b"], loaded["table"]["a"]["new"], loaded["f"]) == (3, 0, abs)
    assert loaded["buffer"].transitions.maxlen == 2 and loaded["buffer"].transitions[0].features.flags.fnc


def test_dicts_made_while_learning_keep_their_type():
    saved = {1: collections.Counter("aab"), 2: collections.defaultdict(list, a=[1]), 3: collections.OrderedDict(a=1)}
    assert repr(copy_through_state(saved, {})) == repr(saved)
    with pytest.raises(InvalidStateError, match="create it in __init__"):
        copy_through_state({1: collections.defaultdict(lambda: 5)}, {})


def test_a_callable_object_of_another_module_is_not_taken_for_a_function():
    functions = [abs, np.tanh, np.sum, float, copy_through_state, functools.partial(max, 0)]
    assert copy_through_state(functions, functions) == functions
    with pytest.raises(Exception, match=r"cannot save state\[0\], of type numpy.*Polynomial"):
        copy_through_state([np.polynomial.Polynomial([1, 2])])


def test_modules_inside_helper_objects_leave_training_mode():
    import torch

    helper = ReplayBuffer()
    helper.transitions.append({"network": torch.nn.Sequential(torch.nn.Dropout()), "cycle": helper})
    assert {type(module) for module in _list_torch_modules(helper)} == {torch.nn.Sequential, torch.nn.Dropout}


def test_unsavable_attribute_is_named():
    with pytest.raises(dialgym.ExecutionError, match=r"cannot save state\['log'\], of type _io.StringIO"):
        copy_through_state({"log": io.StringIO()})


class CreatesFileWhenUnpickled:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_loading_runs_no_code_of_the_state(tmp_path):
    header = dump_state(None, 0, None, globals()).splitlines(keepends=True)[0]
    pickled = io.BytesIO()
    np.save(pickled, np.array([CreatesFileWhenUnpickled(tmp_path / "executed")]), allow_pickle=True)
    for array_count, tree in [(1, ["array", 0]), (0, ["instance", "Path", {}]), (0, ["instance", "os.system", {}])]:
        state = header + json.dumps([array_count, 0, tree]).encode() + b"\n" + pickled.getvalue()
        with pytest.raises(InvalidStateError):
            load_state(state, None, globals())
    assert not (tmp_path / "executed").exists()


@pytest.mark.heavy
def test_pytorch_plugins_resume_exactly_and_leave_global_state_alone(tmp_path):
    import torch

    failing_updates = []

    class Network(dialgym.TrainableEncoder):
        update_every = 100
        features = 8

        def __init__(self, setup):
            layers = torch.nn.Dropout(), torch.nn.Linear(setup.input.width, 8), torch.nn.BatchNorm1d(8)
            self.network = torch.nn.Sequential(*layers)
            self.offset = torch.zeros(8, requires_grad=True)
            self.optimizer = torch.optim.Adam([self.offset, *self.network.parameters()], 0.01)
            self.scheduler = torch.optim.lr_scheduler.ExponentialLR(self.optimizer, 0.9)
            self.generator = torch.Generator().manual_seed(setup.seed)
            self.history = []

        def encode(self, batch):
            assert not torch.is_grad_enabled() and not self.network.training
            return self.network(torch.tensor(batch.observations)) + self.offset

        def train(self, turns):
            assert self.network.training and torch.get_num_threads() == 1
            rows = torch.randint(turns.count, (16,), generator=self.generator)
            loss = (self.network(torch.from_numpy(turns.observations[rows])) + self.offset - 1).square().mean()
            self.optimizer.zero_grad()
            loss.backward()
            self.optimizer.step()
            self.scheduler.step()
            self.history.append(loss.detach().bfloat16())
            if len(self.history) in failing_updates:
                raise OSError("injected")
            return {"loss": loss, "sum": sum(self.history)}

    arguments = {"task": "demo/env3", "encoder": Network, "policy": "lspi", "train": 250, "test": 70}
    thread_count = torch.get_num_threads()
    torch.set_num_threads(2)
    generator_state = torch.get_rng_state()
    expected = dialgym.run(**arguments)
    assert torch.equal(torch.get_rng_state(), generator_state) and torch.get_num_threads() == 2
    torch.set_num_threads(thread_count)
    torch.manual_seed(5)
    failing_updates.append(3)
    with pytest.raises(OSError, match="injected"):
        dialgym.run(**arguments, out=tmp_path, checkpoint_every=0)
    assert (tmp_path / "checkpoint.bin").exists()
    failing_updates.clear()
    assert strip_timings(dialgym.run(**arguments, out=tmp_path, resume=True)) == strip_timings(expected)
