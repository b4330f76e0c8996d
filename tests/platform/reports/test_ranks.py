"""Which results share a table, and how they rank."""

import itertools
import random
import shutil

import pytest
from reporting import ResultWriter, get_ranks, make_tables
from scipy import stats
from suites import write_suite

from dialgym import evaluate as score

NO_LEARNING = {"train/dialogues": 0, "learns": False}


@pytest.fixture
def results(dialgym, tmp_path):
    return ResultWriter(dialgym, tmp_path)


def test_entries_rank_by_reward_and_tie_unless_their_differences_are_significant(results):
    results.add("low", [1, 2, 3, 8])
    results.add("high", [10, 11, 12, 19])
    results.add("near", [9, 11, 13, 15])
    (table,) = results.make_tables()
    assert list(get_ranks(table).items()) == [("high", "1-2"), ("near", "1-2"), ("low", "3")]
    assert (table["high"]["reward"], table["high"]["reward_iqm"]) == ("13", "11.5")
    assert float(table["high"]["beats_next"]) == (1 + 1.5 + 2 + 4) / 16


def test_ranks_and_intervals_match_scipy_with_holms_correction(results):
    generator = random.Random(101)
    rewards = {}
    for task in range(12):
        difficulties = [generator.gauss(0, 20) for _ in range(3 + task % 4)]
        for entry in range(4):
            rewards[task, entry] = [generator.gauss(difficulty + 4 * entry, 1) for difficulty in difficulties]
            results.add(str(entry), rewards[task, entry], changes={"task": f"demo/{task}"})
    tables = {table["0"]["task"]: table for table in results.make_tables()}
    separated_count = 0
    for task in range(12):
        tests = {
            pair: stats.ttest_rel(rewards[task, pair[0]], rewards[task, pair[1]])
            for pair in itertools.combinations(range(4), 2)
        }
        best, worst = [1] * 4, [4] * 4
        for index, pair in enumerate(sorted(tests, key=lambda pair: tests[pair].pvalue)):
            if tests[pair].pvalue > 0.04 / (len(tests) - index):
                break
            winner, loser = pair if tests[pair].statistic > 0 else pair[::-1]
            best[loser] += 1
            worst[winner] -= 1
            separated_count += 1
        for entry in range(4):
            row = tables[f"demo/{task}"][str(entry)]
            assert (int(row["rank"]), int(row["worst_rank"])) == (best[entry], worst[entry])
            interval = stats.ttest_1samp(rewards[task, entry], 0).confidence_interval()
            assert [float(row["reward_low"]), float(row["reward_high"])] == pytest.approx(interval, rel=1e-5)
    assert 20 < separated_count < 72


def test_one_seed_makes_no_claim_about_learners_in_any_output(results):
    results.add("good", [15])
    results.add("bad", [-15])
    results.add("fixed", [0], changes=NO_LEARNING)
    (table,) = results.make_tables()
    assert set(get_ranks(table).values()) == {"1-3"}
    assert {row[column] for row in table.values() for column in ("beats_next", "reward_low")} == {""}
    outputs = results.read_outputs()
    for name in ("leaderboard.md", "leaderboard.tex", "index.html"):
        assert outputs[name].count("1-3 tie") == 3
    assert outputs["index.html"].count('"beats":[null,null,null]') == 3


def test_with_one_seed_the_test_dialogues_separate_policies_that_do_not_learn(results):
    for policy, reward in {"a": 10, "b": 8.5, "c": 7}.items():
        results.add(policy, [reward], changes=NO_LEARNING)
    assert get_ranks(results.make_tables()[0]) == {"a": "1-2", "b": "1-3", "c": "2-3"}


def test_seeds_that_agree_by_chance_do_not_give_a_zero_width_interval(results):
    results.add("lucky", [5, 5], changes={"test/success": 1})
    row = results.make_tables()[0]["lucky"]
    wilson = stats.binomtest(20, 20).proportion_ci(method="wilson")
    assert (float(row["success_low"]), float(row["success_high"])) == pytest.approx(wilson, rel=1e-5)
    assert float(row["reward_low"]) == float(row["reward_iqm_low"]) == pytest.approx(5 - 0.5**0.5, rel=1e-5)


@pytest.mark.parametrize(
    "change",
    [
        {"versions/task": 99},
        {"data": {"rules.json": "0"}},
        {"config/options/task/error_rate": 0.5},
        {"train/dialogues": 26},
        {"test/dialogues": 11},
        {"pretraining_dialogues": 1},
        {"saved_encoder": {"task": "demo/env1", "dialogues": 100}},
    ],
)
def test_incomparable_results_never_share_a_table(results, change):
    results.add("usual", [1])
    results.add("other", [2], changes=change)
    assert sorted(map(list, results.make_tables())) == [["other"], ["usual"]]


def test_a_policy_that_does_not_learn_is_listed_in_every_table(results):
    results.add("short", [1])
    results.add("long", [9], changes={"train/dialogues": 99, "config/options/task/on_masked": "waste"})
    results.add("fixed", [5], changes=NO_LEARNING)
    assert [list(table) for table in results.make_tables()] == [["fixed", "short"], ["long", "fixed"]]


def test_entries_are_compared_on_the_same_seeds(results):
    results.add("whole", [5, 5, 5])
    results.add("twin", [0, 0, 0])
    results.add("extra", [1, 1, 1, 99])
    results.add("short", [9, 9])
    results.add("apart", [9], first_seed=7)
    (table,) = results.make_tables()
    assert get_ranks(table) == {"whole": "1", "extra": "2", "twin": "3", "short": "", "apart": ""}
    assert table["extra"]["reward"] == "1"
    assert (table["short"]["runs"], table["short"]["expected_runs"], table["short"]["note"]) == (
        "2",
        "3",
        "lacks seed 3",
    )


def test_the_table_over_tasks_gives_no_score_for_skipping_one(results):
    results.add("both", [10, 10])
    results.add("both", [2, 2], changes={"task": "demo/env6"})
    results.add("easy", [11, 11])
    overall = results.make_tables()[0]
    assert (overall["both"]["task"], overall["both"]["reward"]) == ("2 tasks", "6")
    assert (overall["easy"]["rank"], overall["easy"]["reward"]) == ("", "")


@pytest.mark.parametrize("seed_counts", [(1, 2), (2, 3), (2, 2, 3), (3, 4, 4), (3, 3, 10), (3, 4, 5, 6)])
@pytest.mark.parametrize("changes", [{}, NO_LEARNING])
def test_extra_seeds_unrank_no_entry(results, seed_counts, changes):
    for index, seed_count in enumerate(seed_counts):
        results.add(str(index), range(seed_count), changes=changes if index == 0 else {})
    (table,) = results.make_tables()
    assert all(row["rank"] for row in table.values())


def test_trials_with_one_seed_hide_no_run_of_a_full_evaluation(results):
    results.add("full", [1, 2, 3, 4, 5])
    for name in ("first", "second"):
        results.add_remote(name, [9])
    row = results.make_tables()[0]["full"]
    assert (row["rank"], row["runs"], row["reward"]) == ("1", "5", "3")


def test_an_extra_task_or_a_stale_result_does_not_take_the_combined_table_from_others(results):
    for task in ("demo/env1", "demo/env2"):
        results.add("good", [9, 10, 11], changes={"task": task})
        results.add("bad", [1, 2, 3], changes={"task": task})
    results.add("bad", [1], changes={"task": "demo/env3"})
    results.add("stale", [1], changes={"versions/task": 0})
    table = results.make_tables()[0]
    assert table["good"]["task"] == "2 tasks" and get_ranks(table) == {"good": "1", "bad": "2"}


def test_an_undeclared_budget_is_listed_in_every_table_and_never_ranked(results):
    for task in ("demo/env1", "demo/env2"):
        results.add("short", [1], changes={"task": task})
        results.add("long", [1], changes={"task": task, "train/dialogues": 99})
        results.add("pretrained", [9], changes={"task": task, "pretraining_dialogues": None})
        results.add_remote("omitted", [9], budget=None, task=task)
        results.add_remote("zero from 0.1.0", [9], task=task, train={"dialogues": 0, "self_declared": True})
        results.add_remote("declared zero", [9], budget=0, task=task)
    tables = results.make_tables()
    assert len(tables) == 6
    for table in tables:
        unranked = {policy: row for policy, row in table.items() if not row["rank"]}
        assert set(unranked) == {"pretrained", "omitted", "zero from 0.1.0"}
        assert {(row["reward"], row["train"], row["note"]) for row in unranked.values()} == {
            ("9", "", "budget undeclared, so not ranked")
        }


def test_an_undeclared_budget_alone_has_a_table(results):
    results.add_remote("omitted", [9], budget=None)
    row = results.make_tables()[0]["omitted"]
    assert (row["rank"], row["reward"], row["conditions"]) == ("", "9", "undeclared budget, 10 test dialogues")


def test_pretraining_adds_to_the_budget_and_a_files_content_identifies_an_entry(results):
    results.add("plain", [1], changes={"train/dialogues": 125})
    for first_seed, path, checksum in [(1, "/home/a", "aaaa"), (2, "/home/moved", "aaaa"), (1, "/home/a", "bbbb")]:
        changes = {"files": {"policy.weights": checksum}, "config/options/policy/weights": path}
        results.add("loaded", [1], first_seed, changes | {"pretraining_dialogues": 100})
    (table,) = results.make_tables(key="entry")
    assert {entry: (row["train"], row["runs"]) for entry, row in table.items()} == {
        "sorted + plain": ("125", "1"),
        "sorted + loaded [policy.weights checksum=aaaa]": ("125", "2"),
        "sorted + loaded [policy.weights checksum=bbbb]": ("125", "1"),
    }


def test_a_tasks_file_option_is_identified_by_its_content(results):
    for policy, path in [("here", "/home/a"), ("there", "/home/b")]:
        changes = {"config/options/task/users": path, "changed_options": {"task.users": path}}
        results.add(policy, [1], changes=changes | {"data": {"task.users": "aaaa"}})
    (table,) = results.make_tables()
    assert table["there"]["conditions"] == "25 training dialogues, 10 test dialogues, task.users checksum=aaaa"


def test_two_saved_encoders_with_one_config_are_two_entries(results):
    for checksum in ("aaaa", "bbbb"):
        results.add("gp", [1], changes={"saved_encoder": {"task": "demo/env1", "dialogues": 9, "sha256": checksum}})
    assert len(results.make_tables(key="entry")[0]) == 2


def test_on_a_server_with_keys_only_the_first_attempt_counts(results):
    results.add("local", [5])
    for name, attempt, reward in [("eager", 2, 12), ("eager", 1, 1), ("quitter", 2, 12)]:
        results.add_remote(name, [reward], attempt=attempt, key_attempt=attempt)
    results.add_remote("eager", [13], attempt=3, rescorable=True)
    (table,) = results.make_tables()
    assert get_ranks(table) == {"local": "1-2", "eager": "1-2", "quitter": ""}
    assert table["eager"]["reward"] == "1"


def test_in_the_users_own_directory_the_last_score_counts(results):
    for attempt, reward in [(2, 12), (10, 3), (9, 7)]:  # The first attempt was abandoned.
        results.add_remote("mine", [reward], attempt=attempt, rescorable=True)
    row = results.make_tables()[0]["mine"]
    assert (row["rank"], row["reward"]) == ("1", "3")
    assert "2 runs, replaced by a later score: " in results.read_outputs()["leaderboard.md"]


def test_a_smoke_test_or_a_second_budget_stored_by_0_1_0_unranks_nothing(results):
    for attempt, (budget, dialogues) in enumerate([(25, 2), (25, 10), (50, 10)], 1):
        changes = {"remote": True, "attempt": attempt, "train": {"dialogues": budget}, "test/dialogues": dialogues}
        results.add("mine", [attempt], changes=changes)
    assert [table["mine"]["rank"] for table in results.make_tables()] == ["1"] * 3


def test_one_name_is_two_entries_only_where_two_directories_score_the_same_test(results, tmp_path):
    results.add_remote("agent", [1, 2], directory="runs/first", rescorable=True)
    results.add_remote("agent", [7, 8], directory="runs/second", rescorable=True)
    shutil.copytree(tmp_path / "runs/second", tmp_path / "runs/second-backup")
    for seed in (1, 2):
        results.add_remote("spread", [5], directory=f"runs/seed-{seed}", seed=seed, rescorable=True)
    (table,) = results.make_tables(key="entry")
    assert {entry: (row["reward"], row["runs"]) for entry, row in table.items()} == {
        "agent (remote) [directory=runs/first]": ("1.5", "2"),
        "agent (remote) [directory=runs/second]": ("7.5", "2"),
        "spread (remote)": ("5", "2"),
    }


def test_one_name_with_several_budgets_has_distinct_rows(results):
    for budget in (25, 0, None):
        results.add_remote("mine", [1], budget=budget, rescorable=True)
    (table,) = results.make_tables(key="entry")
    assert set(table) == {"mine (remote)", "mine (remote) [no training]", "mine (remote) [no budget]"}


def test_a_real_remote_agent_is_ranked_beside_local_runs_and_verifies(dialgym, tmp_path):
    dialgym("bench", write_suite(tmp_path, seeds=[1]), "--out", "runs/local")
    settings = {"budget": 50, "seed": 1, "dialogues": 20, "out": tmp_path / "runs/remote"}
    result = score(lambda observation, mask: mask.argmin(), "demo/env1", name="careless", **settings)
    (table,) = make_tables(dialgym, tmp_path)
    assert get_ranks(table) == {"gp-sarsa": "1-2", "careless": "1-2"}
    assert table["careless"]["entry"] == "careless (remote)"
    assert float(table["careless"]["reward"]) == result["test"]["reward"]
    assert result["test"]["masked_actions"] > 0
    assert "2 hold" in dialgym("verify", "runs").stdout


def test_entries_that_differ_in_an_option_have_distinct_names(dialgym, results):
    results.add("gp", [1], changes={"config/options/policy/sigma": 1})
    results.add("gp", [9], changes={"config/options/policy/sigma": 2})
    text = dialgym("report", "runs", "--out", "report").stdout
    assert text.index("policy.sigma=2") < text.index("policy.sigma=1")


def test_an_interrupted_suite_shows_what_is_missing_under_its_names(dialgym, tmp_path):
    suite = write_suite(tmp_path, "[variants.mine]\npolicy = 'lspi'", policies=["random", "mine", "gp-sarsa"])
    dialgym("bench", suite, "--out", "runs", "--skip", "mine/seed-2", "--skip", "gp-sarsa")
    (table,) = make_tables(dialgym, tmp_path)
    shown = {row["entry"]: (row["rank"], row["runs"]) for row in table.values()}
    assert shown == {"random": ("1", "2"), "sorted + mine": ("", "1"), "sorted + gp-sarsa": ("", "0")}
    assert "3 runs, not run" in (tmp_path / "report/leaderboard.md").read_text()


def test_an_entry_with_a_failed_run_is_not_ranked(dialgym, tmp_path):
    suite = write_suite(tmp_path, policies=["random", "handcrafted"], seeds=[1, 2, 3, 4])
    dialgym("bench", suite, "--out", "runs", "--skip", "random/seed-4")
    assert get_ranks(make_tables(dialgym, tmp_path)[0]) == {"handcrafted": "1", "random": "2"}
    run_directory = tmp_path / "runs/demo/env1/identity/random/seed-4"
    run_directory.mkdir()
    (run_directory / "failure.txt").write_text("out of memory")
    assert get_ranks(make_tables(dialgym, tmp_path)[0]) == {"handcrafted": "1", "random": ""}


def test_many_trials_with_one_seed_do_not_widen_an_established_ranking(results):
    results.add("good", [10, 10.2, 10.1, 10.3, 10])
    results.add("bad", [1, 1.1, 1.3, 1, 1.2])
    for index in range(3):
        results.add(f"trial {index}", [5])
    (table,) = results.make_tables()
    assert (table["good"]["rank"], table["bad"]["rank"], table["trial 0"]["rank"]) == ("1", "2", "")
