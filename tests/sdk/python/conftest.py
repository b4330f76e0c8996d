import pytest

SERVER_FLAGS = {"encoder": "--encoder", "seed": "--seed", "dialogues": "--test", "out": "--out"}


@pytest.fixture(params=["in_process", "zeromq"])
def configure(request, serve):
    """Runs a test on both transports. Returns a function from in-process keywords to the transport's equivalents."""

    def get_keywords(**settings):
        if request.param == "in_process":
            return settings
        if settings.keys() & {"seed", "dialogues", "out"}:
            settings = {"out": "board", "seed": 1} | settings
        flags = [word for name, value in settings.items() for word in (SERVER_FLAGS[name], value)]
        return {"address": serve(*flags).address}

    return get_keywords


@pytest.fixture
def transport(configure):
    """The keywords that select each transport."""
    return configure()
