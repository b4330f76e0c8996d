import json

import pytest

RUN = ("run", "--task", "demo/env1", "--policy", "gp-sarsa")
CONFIG = 'task = "demo/env2"\nseed = 4\ntrain = 20\ntest = 5\n\n[policy]\nid = "gp-sarsa"\nupdate_every = 3\n'


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (("rnu",), "did you mean 'run'?"),
        ((*RUN, "--sead", 1), "did you mean '--seed'?"),
        (("run", "--task", "demo/evn1", "--policy", "random"), "did you mean 'demo/env1'?"),
        (("run", "--task", "demo", "--policy", "random"), "needs a setting"),
        (("run", "--task", "demo/env1", "--policy", "gp_sarsa"), "did you mean 'gp-sarsa'?"),
        (("run", "--task", "demo/env1"), "no policy is given"),
        ((*RUN, "--encoder", "Sorted"), "did you mean 'sorted'?"),
        ((*RUN, "--set", "policy.kernal=linear"), "did you mean 'kernel'?"),
        ((*RUN, "--set", "polcy.kernel=linear"), "did you mean 'policy.kernel'?"),
        ((*RUN, "--set", "policy.kernel=gausian"), "did you mean 'gaussian'?"),
        ((*RUN, "--set", "policy.update_every=0"), "policy.update_every must be a whole number from 1"),
        ((*RUN, "--set", "policy.update_every=1.5"), "not '1.5'"),
        ((*RUN, "--set", "policy.update_every=nan"), "not 'nan'"),
        ((*RUN, "--set", "task.leak_true_acts=maybe"), "must be true or false"),
        ((*RUN, "--set", "policy.kernel"), "KEY=VALUE"),
        ((*RUN, "--test", 0), "test must be a whole number from 1"),
        ((*RUN, "--checkpoint-every", "nan"), "--checkpoint-every must be a number of seconds"),
        (("serve", "--idle", "nan"), "--idle must be a number of seconds"),
        ((*RUN, "--train=-1"), "not '-1'"),
        ((*RUN, "--transcript", "absent/t.jsonl"), "absent/t.jsonl"),
        (("run", "absent.toml"), "cannot read absent.toml"),
        (("run", "demo/env3", "--policy", "lspi"), "give --task demo/env3"),
        (("eval", "absent"), "absent is no saved run: it does not exist"),
        (("describe", "gp-sarse"), "did you mean 'gp-sarsa'?"),
    ],
)
def test_wrong_usage_names_the_cause_and_leaves_nothing(dialgym, tmp_path, args, message):
    out = ("--out", "a") if args[0] == "run" else ()
    assert message in dialgym.error(*args, *out)
    assert not list(tmp_path.glob("a/*"))


def test_missing_data_says_how_to_get_it(dialgym):
    assert "dialgym data get pydial" in dialgym.error("run", "--task", "cr/env1", "--policy", "random", DIALGYM_DATA="")


@pytest.mark.parametrize("saved", [CONFIG, "\ufeff" + CONFIG.replace("\n", "\r\n")])
def test_a_config_file_is_read_and_flags_take_precedence(dialgym, tmp_path, saved):
    (tmp_path / "my run.toml").write_bytes(saved.encode())
    config = dialgym.json("run", "my run.toml", "--seed", 5)["config"]
    assert (config["task"], config["seed"], config["train"]) == ("demo/env2", 5, 20)
    assert config["options"]["policy"]["update_every"] == 3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("task = demo/env1", "c.toml, line 1"),
        ("trian = 5", "c.toml: unknown key 'trian'; did you mean 'train'?"),
        ("seed = [1, 2]", "not a list"),
        ("a = " + "[" * 100_000, "c.toml"),
        (".".join("a" * 200_000) + " = 1", "c.toml"),
        ("#" * 2_000_000, "limit of 1 MB"),
    ],
    ids=lambda value: value[:12],
)
def test_a_bad_config_file_is_rejected(dialgym, tmp_path, text, message):
    (tmp_path / "c.toml").write_text(text)
    assert message in dialgym.error("run", "c.toml")


def test_list_and_describe_show_tasks_and_options(dialgym):
    assert {"demo/env3", "cr/ser45", "sorted", "gp-sarsa"} <= set(dialgym("list").stdout.split())
    assert "policy.kernel = linear" in dialgym("describe", "gp-sarsa").stdout
    assert "task.on_masked" in dialgym("describe", "demo/env1").stdout


@pytest.mark.parametrize("domain", ["cr", "sfr", "lap11"])
def test_describe_gives_pydials_layout(dialgym, reference, domain):
    layout = json.loads((reference / "layouts.json").read_text())[domain]
    task = dialgym.json("describe", f"{domain}/env1")
    assert {key: task[key] for key in layout} == layout
