import pytest

from shaper import Profile
from shaper.api.tool import ApiTool
from tests.authoring.wsdl.documents import envelope


@pytest.fixture
def imported(shaper, write):
    """Imports a document into ./shop, and returns what was printed."""

    def run(document, *options, status=0):
        outcome = shaper("import", write("api/shop.wsdl", document), "--out", "shop", *options)
        assert outcome.status == status, outcome
        return outcome.out or outcome.err

    return run


@pytest.fixture
def server(serve):
    """Answers with its `reply` in an envelope."""
    server = serve(lambda _request: (200, envelope(server.reply), {"Content-Type": "text/xml"}))
    server.reply = '<OpResponse xmlns="urn:shop"/>'
    return server


@pytest.fixture
def tool_of(imported, server):
    """The tool of a document's operation, which calls `server` with no preview."""

    def load(document, *options):
        imported(document.replace("http://shop.example", server.url), *options)
        profile = Profile.load("shop/op.toml")
        return ApiTool(profile.replace(tool=profile.tool.model_copy(update={"preview": False}), label=False))

    return load
