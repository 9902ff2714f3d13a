import pytest

from shaper import Profile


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
