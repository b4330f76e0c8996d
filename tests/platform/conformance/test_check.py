"""`dialgym check` passes correct plugins, and detects each injected defect in the intended check."""

import re
import shutil

import pytest

LEARNER_DEFECTS = [
    ("overrun", "shapes and values", "past the end", "loop bounds"),
    ("short", "shapes and values", "unwritten", "every entry"),
    ("overruns memory", "shapes and values", "past the end of its memory", "loop bounds"),
    ("unseeded call", "determinism", "second call", "seed"),
    ("unseeded start", "determinism", "second instance", "seed"),
    ("unseeded training", "determinism, trained", "second instance", "seed"),
    ("uses row index", "batch against single rows", "batch size 1", "its own inputs"),
    ("uses row index once trained", "batch against single rows, trained", "batch size 1", "its own inputs"),
    ("race", "concurrent calls", "threads", "scratch"),
    ("diverges", "training", "its loss is inf", "learning rate"),
    ("rejects its own state", "save and load", "truncated", "same order"),
    ("loses weights", "save and load, trained", "after saving", "weights"),
    ("loses counter", "training after loading", "further training", "counters"),
    ("crash in create", "creation", "crashed: Segmentation fault", "gdb"),
    ("crash in call", "shapes and values", "crashed: Segmentation fault", "gdb"),
    ("abort in training", "training", "crashed: Aborted", "assertion"),
    ("exit in load", "save and load", "status 0", "Never call exit"),
]
ENCODER_DEFECTS = [
    ("crash in entry", "loading the library", "crashed", "gdb"),
    ("crash in destructor", "clean-up", "crashed", "gdb"),
    ("bad default", "options", "encoder.size", "limits"),
    ("cannot start", "creation", "injected error", "must succeed"),
    ("no width", "creation", "width 0", "must succeed"),
    ("fails", "shapes and values", "injected error", "cause"),
    ("underrun", "shapes and values", "before the start", "loop bounds"),
    ("accumulates", "shapes and values", "entry 1 of its features unwritten", "not zero-initialized"),
    ("nan", "shapes and values", "NaN", "log(0)"),
    ("nan once trained", "training", "NaN", "log(0)"),
]
POLICY_DEFECTS = [
    ("ignores mask", "shapes and values", "the mask forbids", "mask is 1"),
    ("ignores mask when exploring", "shapes and values", "the mask forbids", "exploring or not"),
    ("out of range", "shapes and values", "out of range 0..15", "mask is 1"),
    ("never updates", "training", "every 0 dialogues", "cause"),
    ("crash in forget", "forgetting and rebuilding", "crashed", "gdb"),
]
VALUES = "values, masks and the turn limit"
DOMAIN_DEFECTS = [
    ("bad id", "task ids", "no-setting", "DOMAIN/SETTING"),
    ("overrun", "shapes", "past the end of the observation", "loop bounds"),
    ("short", "shapes", "entry 1 of the observation unwritten", "every entry"),
    ("short mask", "shapes", "entry 1 of the mask unwritten", "every entry"),
    ("no last view", "shapes", "unwritten", "each call"),
    ("crash in call", "shapes", "crashed", "gdb"),
    ("nan", VALUES, "NaN or infinity in an observation", "finite"),
    ("nan reward", VALUES, "as a reward", "finite"),
    ("empty mask", VALUES, "allows nothing", "allow an action"),
    ("endless", VALUES, "limit of 6 turns", "max_turns"),
    ("unknown cause", VALUES, "failure cause", "declared"),
    ("unseeded call", "determinism", "observation changed", "seed"),
    ("stale state", "determinism", "observation changed", "in reset"),
    ("shared state", "determinism", "another environment", "static"),
    ("race", "concurrent calls", "threads", "scratch"),
    ("waste is not counted", "wasted turns", "did not end", "count toward the limit"),
    ("waste changes state", "wasted turns", "after a wasted turn", "nothing else"),
    ("bad nearest action", "dialgym.expert/1", "nearest_action 2", "task's actions"),
    ("bad entry", "dialgym.heard/1", "entry 2", "indexes"),
    ("heard changes state", "dialgym.heard/1", "different observation", "change nothing"),
    ("partial copy", "dialgym.snapshot/1", "in a copy", "random generator"),
    ("one target too many", "dialgym.clean_target/1", "past the end", "loop bounds"),
    ("unseeded targets", "dialgym.clean_target/1", "different clean targets", "script alone"),
    ("not json", "dialgym.transcript/1", "its transcript", "JSON"),
    ("reveals the goal", "dialgym.transcript/1", "reveal_hidden = false", "reveal_hidden"),
    ("accepts any act", "dialgym.replay/1", "malformed act", "BadInput"),
    ("no reply", "dialgym.replay/1", "empty reply", "acts"),
    ("unknown token", "dialgym.corpus/1", "out of range", "vocabulary"),
]
DEFECTS = {
    "encoder": LEARNER_DEFECTS + ENCODER_DEFECTS,
    "policy": LEARNER_DEFECTS + POLICY_DEFECTS,
    "domain": DOMAIN_DEFECTS,
}


@pytest.fixture
def broken_library(dialgym):
    return dialgym.path.parents[1] / "tests/platform/conformance/broken-on-purpose.so"


def parse_failure(report):
    """Returns the name of the failed check, its error and its fix."""
    [failure] = re.findall(r"^  (\S.*?) +FAILED\n    Error: (.*)\n    Fix: (.*(?:\n    .*)*)", report, re.MULTILINE)
    return failure


@pytest.mark.parametrize(
    ("kind", "defect", "check", "message", "fix"),
    [pytest.param(kind, *case, id=f"{kind}: {case[0]}") for kind, cases in DEFECTS.items() for case in cases],
)
def test_defect_is_detected_and_explained(dialgym, broken_library, kind, defect, check, message, fix):
    failure = parse_failure(dialgym("check", broken_library, status=1, KIND=kind, DEFECT=defect).stdout)
    assert failure[0] == check
    assert message in failure[1]
    assert fix in failure[2]


@pytest.mark.parametrize("flags", [[], ["--in-process"]])
def test_each_correct_plugin_of_a_library_passes_and_is_timed(dialgym, broken_library, flags):
    report = dialgym("check", broken_library, *flags).stdout
    assert re.findall(r"Checking the (\w+)", report) == ["domain", "encoder", "policy"]
    assert len(re.findall(r"speed +\d+\.\d+ µs", report)) == 3
    assert report.endswith("All checks passed.\n")


def test_crash_of_one_plugin_does_not_stop_the_next(dialgym, broken_library):
    report = dialgym("check", broken_library, status=1, DEFECT="crash in training").stdout
    assert report.count("the plugin crashed") == 2
    assert report.count("speed") == 1


def test_hanging_plugin_times_out(dialgym, broken_library):
    report = dialgym("check", broken_library, "--timeout", 1, status=1, DEFECT="hang in entry").stdout
    assert parse_failure(report)[:2] == ("loading the library", "the plugin timed out: no output for 1 s")


def test_plugin_stdout_is_redirected_to_stderr(dialgym, broken_library):
    completed = dialgym("check", broken_library, KIND="encoder", DEFECT="print in entry")
    assert "a debugging line" in completed.stderr
    assert "a debugging line" not in completed.stdout


def test_plugin_that_rejects_the_default_task_gets_another(dialgym, broken_library):
    variables = {"DIALGYM_PLUGIN_PATH": broken_library, "DEFECT": "rejects demo"}
    assert "ok, on broken/one" in dialgym("check", "broken-encoder", **variables).stdout
    assert "not demo" in dialgym.error("check", "broken-encoder", "--task", "demo/env1", **variables)


def test_task_and_options_are_passed_to_the_plugin(dialgym):
    report = dialgym("check", "gp-sarsa", "--task", "demo/ser15", "--set", "policy.update_every=50").stdout
    assert "ok, on demo/ser15" in report
    assert "ok, 150 dialogues" in report
    assert "ok, on demo/env6" in dialgym("check", "demo/env6").stdout


def test_default_task_is_the_first_built_in_one_with_errors(dialgym, broken_library):
    assert "ok, on demo/env3" in dialgym("check", "sorted", DIALGYM_PLUGIN_PATH=broken_library).stdout


def test_file_option_replaces_a_missing_default_file(dialgym, broken_library, tmp_path):
    variables = {"KIND": "encoder", "DEFECT": "missing default file"}
    check, message, fix = parse_failure(dialgym("check", broken_library, status=1, **variables).stdout)
    assert check == "options" and "absent.bin" in message and "--set" in fix
    command = ["check", broken_library, "--set", "encoder.weights=weights.bin"]
    assert str(tmp_path / "weights.bin") in dialgym.error(*command, **variables)
    (tmp_path / "weights.bin").touch()
    assert dialgym(*command, **variables).stdout.endswith("All checks passed.\n")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["sortd"], "did you mean 'sorted'"),
        (["missing.so"], "no plugin file"),
        (["sorted", "--task", "demo/env9"], "unknown task"),
        (["slot-filling", "--task", "other/one"], "has no task"),
        (["gp-sarsa", "--set", "policy.kernal=linear"], "did you mean 'kernel'"),
        (["sorted", "--set", "policy.kernel=linear"], "no effect"),
        (["sorted", "--timeout", "nan"], "number of seconds"),
        (["sorted", "--set", "seed=3"], "--set takes"),
    ],
)
def test_usage_error_is_not_a_plugin_failure(dialgym, arguments, message):
    assert message in dialgym.error("check", *arguments)


def test_unloadable_library_is_rejected(dialgym, broken_library, tmp_path):
    (tmp_path / "text.so").write_text("no library")
    assert "no dialgym plugin" in dialgym.error("check", "text.so")
    assert "build it again" in dialgym.error("check", broken_library, DEFECT="old abi")


def test_error_for_a_project_directory_names_its_library(dialgym, broken_library, tmp_path):
    (tmp_path / "mine/build").mkdir(parents=True)
    shutil.copy(broken_library, tmp_path / "mine/build/mine.so")
    assert "mine/build/mine.so" in dialgym.error("check", "mine")


@pytest.mark.parametrize("kind", ["domains", "encoders", "policies"])
def test_every_built_in_plugin_passes(dialgym, kind):
    # Every task of multiwoz needs imported data, so its own tests check it.
    libraries = [
        path for path in (dialgym.path.parents[1] / "lib/dialgym" / kind).glob("*.so") if path.stem != "multiwoz"
    ]
    report = "".join(dialgym("check", library, "--timeout", 600).stdout for library in libraries)
    listed_ids = [line.split()[0] for line in dialgym("list", kind).stdout.splitlines()]
    assert listed_ids
    assert sorted(re.findall(r"Checking the \w+ (\S+),", report)) == sorted(set(listed_ids) - {"multiwoz"})
