"""A text mode of a domain that is not built in, and its conformance check."""

import pytest

import dialgym as client


@pytest.fixture(autouse=True)
def parrot(build, monkeypatch, private_home):
    monkeypatch.setenv("DIALGYM_PLUGIN_PATH", str(build / "mocks/text"))


def test_the_host_needs_no_knowledge_of_the_domain(dialgym):
    env = client.make("parrot/good", action_mode="text")
    assert (env.instructions, env.reset(seed=1)[0]) == ("Say b.", "a!")
    assert env.step({"name": "say", "arguments": {"word": "c"}})[:2] == ("Error: expected a or b", 0)
    assert env.step({"name": "say", "arguments": {"word": "b"}})[:2] == ("b!", 1)
    assert "All checks passed" in dialgym("check", "parrot", "--task", "parrot/good").stdout


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("lossy", "responded differently to the act b and to its tool calls, which make a"),
        ("unseeded", "rendered one turn and seed as 'a1' and as 'a2'"),
        ("throwing", "word is too long"),
    ],
)
def test_check_finds_a_broken_text_mode(dialgym, setting, message):
    output = dialgym("check", "parrot", "--task", f"parrot/{setting}", status=1).stdout
    assert message in output[output.index("dialgym.text/1") :]
