from results import strip_timings

RUN = ("run", "--policy", "ppo", "--seed", 101)


def test_beats_the_handcrafted_policy_under_noise(dialgym):
    handcrafted = dialgym.json("run", "--policy", "handcrafted", "--seed", 101, "--task", "demo/env3")
    assert dialgym.json(*RUN, "--task", "demo/env3")["test"]["reward"] > handcrafted["test"]["reward"]


def test_finds_the_best_set_of_actions(dialgym, build):
    result = dialgym.json(
        *RUN, "--task", "bits/4", "--train", 3200, "--test", 1, DIALGYM_PLUGIN_PATH=build / "mocks/actions"
    )
    assert result["test"]["actions"] == ["{0,1,2} {0,1,2}"]


def test_rollouts_on_several_threads_give_the_same_result(dialgym):
    arguments = (*RUN, "--task", "demo/env6", "--train", 350, "--test", 40, "--set", "policy.update_every=100")
    one, three = (strip_timings(dialgym.json(*arguments, "--threads", count)) for count in (1, 3))
    assert one == three


def test_passes_the_checks(dialgym, build):
    dialgym("check", "ppo")
    dialgym("check", "ppo", "--task", "bits/4", DIALGYM_PLUGIN_PATH=build / "mocks/actions")


def test_a_corpus_that_names_no_feature_is_not_cloned(dialgym):
    arguments = (*RUN, "--task", "travel-demo/a", "--train", 128, "--test", 20)
    default, without = (dialgym.json(*arguments, *extra) for extra in ([], ["--set", "policy.cloning_epochs=0"]))
    assert default["test"]["actions"] == without["test"]["actions"]


def test_imitates_the_handcrafted_policy(dialgym):
    arguments = (*RUN, "--task", "demo/env1", "--train", 100, "--test", 100)
    imitating = dialgym.json(*arguments, "--set", "policy.expert_dialogues=100")
    assert imitating["test"]["success"] > 0.9
    assert "imitation_loss" in imitating["train"]["curves"]["policy"][-1]
