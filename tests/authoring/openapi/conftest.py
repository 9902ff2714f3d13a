import pytest

from shaper import Profile
from shaper.api.tool import ApiTool


@pytest.fixture
def imported(shaper, write):
    """Imports a document into ./shop, and returns what was printed."""

    def run(document, *options, name="api.json", status=0):
        outcome = shaper("import", write(name, document), "--out", "shop", *options)
        assert outcome.status == status, outcome
        return outcome.out or outcome.err

    return run


@pytest.fixture
def profile_of(imported):
    """The profile of the operation named `op`."""

    def load(document):
        imported(document, "--writes")
        return Profile.load("shop/op.toml")

    return load


@pytest.fixture
def server(serve):
    return serve(lambda _request: {"id": 1})


@pytest.fixture
def sent(server, profile_of):
    """The request that the operation `op` makes with these arguments."""

    def call(document, **arguments):
        profile = profile_of(document | {"servers": [{"url": server.url}]})
        result = ApiTool(profile.replace(tool=profile.tool.model_copy(update={"preview": False}))).call(arguments)
        assert result.status == "ok", result.text
        return server.seen[-1]

    return call
