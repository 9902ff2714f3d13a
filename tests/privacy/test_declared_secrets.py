"""An object that says of itself that it holds secrets has them under keys of any name."""

import json

import pytest
import yaml

from shaper import MemoryStore, shape
from shaper.redaction.redactor import NO_SECRETS

DATA = {"username": "YWRtaW4=", "tls.crt": "aHVudGVyMg=="}
WRITTEN = {"url": 'db.internal "primary"', "app.conf": "port alpha\n\nphrase swordfish\n"}
SECRET = {"apiVersion": "v1", "data": DATA, "kind": "Secret", "metadata": {"name": "db"}, "stringData": WRITTEN}
APPLIED = {"name": "db", "annotations": {"kubectl.kubernetes.io/last-applied-configuration": json.dumps(SECRET) + "\n"}}
CONFIG = {"apiVersion": "v1", "data": {"colour": "turquoise"}, "kind": "ConfigMap", "metadata": {"name": "look"}}
LISTED = {"kind": "List", "items": [CONFIG, SECRET, CONFIG | {"data": {"shade": "magenta"}}]}


def assert_masked(text):
    for value in ("YWRtaW4", "aHVudGVyMg", "db.internal", "primary", "alpha", "swordfish"):
        assert value not in text


def items(kind):
    return {
        "kind": "SecretList",
        "items": [{"metadata": {"name": f"s{n}"}, "data": DATA, "type": kind} for n in (1, 2)],
    }


@pytest.mark.parametrize(
    "response",
    [
        SECRET,
        SECRET | {"metadata": APPLIED},
        LISTED,
        items("Opaque"),
        items("helm.sh/release.v1"),
        yaml.dump(SECRET),
        yaml.dump(SECRET).replace("\n", "\r\n"),
        yaml.dump(SECRET, default_flow_style=None, width=200),
        yaml.dump(LISTED),
        yaml.dump(SECRET | {"data": {f"key{n}": "YWRtaW4=" for n in range(400)} | DATA}),
        {"exit": 0, "output": "$ kubectl get secret db\n" + json.dumps(SECRET, indent=4) + "\n$ ls\n{}"},
    ],
)
def test_a_kubernetes_secret_is_masked_in_the_text_and_in_the_store(response):
    store = MemoryStore()
    text = shape(response, store=store).text
    assert_masked(text + "".join(value.decode() for _, value in store._entries.values()))
    assert "Credentials are masked" in text


@pytest.mark.parametrize("response", [SECRET, yaml.dump(SECRET)])
def test_a_secrets_keys_are_shown(response):
    assert "tls.crt" in shape(response).text


@pytest.mark.parametrize("response", [LISTED, yaml.dump(LISTED), yaml.dump_all(LISTED["items"])])
def test_a_config_map_beside_a_secret_is_shown(response):
    masked = str(NO_SECRETS.data(response))
    assert_masked(masked)
    assert "turquoise" in masked
    assert "magenta" in masked


def test_a_secret_that_is_quoted_inside_json_text_is_masked():
    assert_masked(NO_SECRETS.message("refused: " + json.dumps({"applied": json.dumps(SECRET)})))


@pytest.mark.parametrize(
    ("variable", "is_secret"),
    [
        ({"Name": "/app/db", "Type": "SecureString", "Value": "swordfish"}, True),
        ({"Name": "/app/db", "Type": "String", "Value": "swordfish"}, False),
        ({"sensitive": True, "type": "string", "value": "swordfish"}, True),
        ({"sensitive": False, "type": "string", "value": "swordfish"}, False),
        ({"key": "DEPLOY", "value": "swordfish", "masked": True}, True),
        ({"key": "DEPLOY", "value": "swordfish", "type": "secret"}, True),
        ({"type": "application/json", "metadata": {}, "data": {"fish": "swordfish"}}, False),
    ],
)
def test_a_variable_is_masked_if_it_says_that_it_is_secret(variable, is_secret):
    assert ("swordfish" not in shape({"variable": variable}).text) is is_secret


def test_a_secret_is_told_from_a_config_map_with_the_same_keys():
    secret = CONFIG | {"kind": "Secret", "data": {"colour": "aHVudGVyMg=="}}
    masked = NO_SECRETS.data([CONFIG, secret, CONFIG])
    assert [each["data"]["colour"] for each in masked] == ["turquoise", "***", "turquoise"]


def test_an_event_whose_type_looks_like_a_secrets_is_data():
    event = {"type": "shop.example.com/OrderPlaced", "metadata": {"region": "kr"}, "data": {"item": "bracket"}}
    assert NO_SECRETS.data(event) is event
