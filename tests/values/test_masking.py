"""Masking is exact and announced: ordinary data survives, credentials do not, and the text says so."""

import json
import random
import re
import string

import pytest

from shaper import Profile, api_tool, shape
from shaper.redaction.assignments import named_credentials, tabled_credentials
from shaper.redaction.credentials import is_credential, is_credential_name
from shaper.redaction.forms import has_signs, known_tokens, url_credentials
from shaper.redaction.redactor import NO_SECRETS, Redactor
from shaper.redaction.variables import names_sent_under, secrets_among
from tests.reading import table

NOTICE = "Credentials are masked as ***."
GITHUB = "ghp_" + "a1B2c3" * 6
JWT = "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxMjM0In0.c2lnbmF0dXJl"
TOKENS = [
    GITHUB,
    JWT,
    "github_pat_" + "11AB_cd2" * 8,
    "glpat-" + "x1-Y_" * 4,
    "sk_live_" + "4eC39Hq" * 3,
    "sk-ant-api03-" + "ab_1-C" * 8,
    "sk-" + "T3Blb" * 9,
    "xoxb-1234-5678-" + "aB3" * 8,
    "AKIA" + "IOSFODNN7EXAMPLE",
    "AIza" + "Sy-A1_b" * 5,
    "npm_" + "a1B" * 12,
    "-----BEGIN RSA PRIVATE KEY-----\nMIIEow\nAAAA\n-----END RSA PRIVATE KEY-----",
]
# Each ? stands for the credential.
TEXTS_WITH_A_CREDENTIAL = [
    "DB_PASSWORD=?",
    "export SMTP_PASS=?",
    "MYAPP_PASS=?",
    "password: ?",
    "db:\n  password:\n    ?\n  port: 5432",
    "db:\r\n  - api_key: >-\r\n      ?\r\n",
    'password:\n  "?"',
    "password:\n  ?  # prod",
    "user | password\n--- | ---\nkim | ?\n",
    "Users:\r\n| id | password | email |\r\n| :-- | --- | --: |\r\n| 1 | ? | a@example.com |\r\n",
    "user: kim\npassword: ?\nport: 5432",
    "Log in with password: ? and change it",
    "**Password:** ?",
    "비밀번호: ?",
    "password = ?",
    "[db]\npassword   = ?\n",
    "Server=db;Pwd=?;Uid=sa",
    "host=db password=? user=app",
    'connect(user="a", password="?")',
    "password: str = '?'",
    "'password' => '?',",
    'config["api_key"] = "?"',
    '{"client_secret": "?"}',
    '{\\"client_secret\\":\\"?\\"}',
    '{"name":"DB_PASSWORD","value":"?"}',
    "- name: DB_PASSWORD\n  value: ?",
    "<wsse:Password>?</wsse:Password>",
    "mysql --password ? -h db",
    "curl -H 'X-Api-Key: ?' x.test",
    "Authorization: Bearer ?",
    "API key: ?",
    "DB_PASSWORD_PROD=?",
    "curl -X POST -u admin:? https://x.test",
    "mysql -uroot -p? shop",
    "sshpass -p ? ssh db",
    "jdbc:oracle:thin:scott/?@db:1521:erp",
    "machine x.test login kim password ?",
    "CREATE USER kim IDENTIFIED BY '?';",
    "ALTER ROLE kim WITH PASSWORD '?'",
    'source.setPassword("?");',
    'define("DB_PASSWORD", "?");',
    '<wsse:Password Type="PasswordText">?</wsse:Password>',
    "pagerduty_token: ?",
    "https://x.test/a?access_token=?&page=2".replace("a?", "a\0"),
]
ORDINARY_TEXTS = [
    "Client(api_key=api_key, token=cfg.token)",
    "TOKEN: ${{ secrets.TOKEN }}",
    "DB_PASSWORD=${DB_PASSWORD}",
    "DB_PASSWORD=$(cat /run/secrets/db)",
    "DB_PASSWORD=\nDB_HOST=db",
    "password: '{{ vault_password }}'",
    "API_KEY=<your key>",
    "DB_PASSWORD=***",
    'password = os.environ["DB_PASSWORD"]',
    "self.password = password",
    "connect(user=user, password=pw)",
    "connect(\n    password=db_password,\n    token=token\n)",
    "def login(user: str, password: str, token: str | None = None):",
    "api_key: Optional[str] = None",
    "const token = await getToken();",
    "const secret = process.env.SECRET;",
    "{ password: req.body.password, apiKey: apiKey }",
    "token = lexer.next()",
    'AUTH_KEY = "access_token"',
    "token = token if token else b64encode(raw).decode()",
    "q.filter_by(access_token=token_string).first()",
    "def revoke(self, token: OAuth2Token | None, api_keys: APIKeys) -> None:",
    ":param refresh_token: the `refresh_token` to use",
    "Pass `api_key=`, `auth_token=` or socks5://<user>:<password>@host",
    "if password == other:",
    "password: !secret db_password",
    "Reset password: users get no mail",
    "Invalid token: expired",
    "password: required",
    "Password: 8-20 characters",
    "비밀번호: 8자 이상",
    "The token is base64 encoded, and the password is wrong.",
    "mysql -u root -p shop",
    "curl -u admin:$PASSWORD https://x.test",
    "Authorization: approved by the board in 2026",
    "비밀번호: 필수 항목입니다",
    "max_tokens=4096, price_per_token=0.002",
    "pass: 12, fail: 0",
    "PWD=/home/kim/app",
    "auth: fix the login redirect",
    "https://x.test/a?key=ABC-1&pageToken=Zm9vYmFyMTIzNDU2Nzg5MA&session_id=0123456789abcdef01",
    "git@github.com:a/b.git and ssh://git@x.test/a",
    "postgres://${USER}:${PASSWORD}@db/x",
    "Authorization: Bearer $TOKEN",
    "sk-hynix-semiconductor-2024-report",
    "Basic internationalization_and_localization",
]
ORDINARY_MEMBERS = {
    "price_per_token": 0.002,
    "session_id": "a81f03c2d9e44b1a",
    "api_key_id": "k_12345",
    "nextPageToken": "CiAKGjBpNDd2",
    "NextForwardToken": "f/3381",
    "has_password": "x1",
    "token": "Hello",
    "base_token": "wstETH",
    "eos_token": "<|endoftext|>",
    "account_key": 1048576,
    "license_key": "mit",
    "authorization": "approved",
    "credentials": "MD, PhD",
    "cookie": "chocolate chip",
    "boarding_pass": "BP-1234",
    "secrets": 3,
    "secret_scanning_generic_secrets": "enabled",
    "commit_signing_keys": ["ssh-ed25519 AAAAC3NzaC1lZDI1NTE5"],
    "password": "***",
    "api_keys": [{"id": "k1", "name": "ci", "status": "active", "created_at": "2026-01-01T00:00:00Z"}],
}
CREDENTIAL_NAMES = [
    *("password", "DB_PASSWORD", "userPw", "SMTP_PASS", "redis_pass", "client_secret", "api.key", "X-Api-Key"),
    *("page_access_token", "pagerduty_token", "statuspage_token", "NEXT_PUBLIC_MAPBOX_TOKEN", "token", "password2"),
    *("password_hash", "Authorization", "connectionString", "비밀번호", "인증키"),
]


def shown(data, **keys):
    return shape(data, Profile(label=False, **keys)).text


def filled(template, credential):
    return template.replace("?", credential).replace("\0", "?")


@pytest.mark.parametrize("template", TEXTS_WITH_A_CREDENTIAL)
def test_a_named_credential_in_text_is_masked_and_nothing_else(template):
    for credential in ("x", "hunter2", "p4ss!w0rd"):
        assert NO_SECRETS.unvetted(filled(template, credential)) == filled(template, "***")
        assert NO_SECRETS.whitelisted(filled(template, credential)) == filled(template, "***")


@pytest.mark.parametrize("text", ORDINARY_TEXTS)
def test_code_and_sentences_are_data(text):
    assert NO_SECRETS.unvetted(text) == text
    assert NOTICE not in shown([{"id": 1, "body": text}], rows="@", fields=["body"])


@pytest.mark.parametrize("name", ORDINARY_MEMBERS)
def test_numbers_identifiers_and_words_are_data(name):
    member = {name: ORDINARY_MEMBERS[name]}
    assert NO_SECRETS.data(rows := [member]) is rows
    assert not is_credential(name, member[name])


def test_data_with_a_credentials_look_is_shown_with_no_profile():
    rows = [{"id": n, "price_per_token": 0.002 * n, "session_id": f"s-{n}f3a9c1d7e5b2a4c6"} for n in (1, 2, 4)]
    text = shape(rows).text
    assert all(str(value) in text for row in rows for value in row.values())
    assert "***" not in text


@pytest.mark.parametrize("name", CREDENTIAL_NAMES)
def test_text_under_a_credentials_name_is_masked(name):
    assert NO_SECRETS.data([{name: "hunter2"}, {"name": name, "value": "hunter2"}]) == [
        {name: "***"},
        {"name": name, "value": "***"},
    ]
    assert "hunter2" not in shape([{"id": 1, name: "hunter2"}]).text


def test_an_object_under_a_credentials_name_keeps_what_describes_it():
    data = {"secrets": {"db": "swordfish"}, "auth": {"type": "basic", "user": "kim1", "pass": "hunter2"}}
    data["cookies"] = [{"name": "sid", "value": "abc"}]
    assert NO_SECRETS.data(data) == {
        "secrets": {"db": "***"},
        "auth": {"type": "basic", "user": "kim1", "pass": "***"},
        "cookies": [{"name": "sid", "value": "***"}],
    }


@pytest.mark.parametrize("token", TOKENS)
def test_a_well_known_token_is_masked_in_a_whitelisted_field(token):
    text = shown([{"title": f"CI fails with {token} set"}], rows="@", fields=["title"])
    assert table(text) == [{"title": "CI fails with *** set"}]
    assert NOTICE in text


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("DB_PASSWORD=Xy7(k)d9,;&x", "DB_PASSWORD=***"),
        ("DB_PASSWORD=my_password", "DB_PASSWORD=***"),
        ("password: Xy7(kd9", "password: ***"),
        ("User(name=kim, password=swordfish)", "User(name=kim, password=***)"),
        ("token=login(password=hunter2)", "token=login(password=***)"),
        ("<password><![CDATA[a b]]></password>", "<password><![CDATA[***]]></password>"),
        ("Cookie: sid=a1; lang=ko\nHost: a", "Cookie: ***\nHost: a"),
        ('Authorization: Digest username="a", response="b1"\nHost: a', "Authorization: Digest ***\nHost: a"),
    ],
)
def test_the_whole_of_an_awkward_value_is_masked(text, masked):
    assert NO_SECRETS.unvetted(text) == masked


def test_tokens_as_keys_are_masked_and_stay_apart():
    row = {"grants": {GITHUB: "read", JWT: "write", "secrets": 300}}
    assert '{"***":"read","***_2":"write","secrets":300}' in shown([row], rows="@", fields=["grants"], format="json")
    assert "***: read, ***_2: write, secrets: 300" in shown([row], rows="@", fields=["grants"])


def test_a_token_is_masked_before_its_cell_is_clipped():
    text = shown([{"title": f"{'word ' * 38}{GITHUB} {'more ' * 50}"}], rows="@", fields=["title"])
    assert "word *** more" in text


@pytest.mark.parametrize(
    "link",
    [
        "https://b.s3.amazonaws.com/a.pdf?X-Amz-Credential=AKIAIOSFODNN7EXAMPLE%2F20260101%2Fus-east-1"
        "&X-Amz-Security-Token=FwoGZXIvYXdzEBYaDH1&X-Amz-Signature=" + "9f" * 32,
        "https://a.blob.core.windows.net/c/a.pdf?sv=2024-11-04&sp=r&sig=" + "Zm9v%2B" * 6,
        "https://raw.githubusercontent.com/a/b/main/a.txt?token=GHSAT0AAAAAAB12CD34EF56",
        f"https://images.x.test/1.png?jwt={JWT}",
    ],
)
def test_a_signed_link_works_where_it_is_whitelisted(link):
    row = {"url": link, "urls": [link], "files": [{"url": link}]}
    for format in ("markdown", "json"):
        text = shown(
            [row], rows="@", format=format, fields=["url", "urls", {"path": "files", "fields": ["url"]}], max_chars=999
        )
        assert text.count(link) == 3
        assert "***" not in text
    assert "***" in NO_SECRETS.unvetted(link)


def test_an_accounts_token_is_no_links_signature():
    link = f"https://x.test/a?sig={'9f' * 16}&access_token=hunter2&token={GITHUB}"
    assert NO_SECRETS.whitelisted(link) == f"https://x.test/a?sig={'9f' * 16}&access_token=***&token=***"


@pytest.mark.parametrize(
    ("data", "keys"),
    [
        ("HOST=db\nDB_PASSWORD=?", {}),
        ([{"id": 1, "note": "DB_PASSWORD=?"}], {}),
        ([{"id": 1, "note": "DB_PASSWORD=?"}], {"rows": "@", "fields": ["note"]}),
        ([{"id": 1, "note": "DB_PASSWORD=?"}], {"rows": "@", "fields": ["note"], "format": "json"}),
        ([{"id": 1, "env": ["DB_PASSWORD=?"]}], {"rows": "@", "fields": ["env"]}),
        ({"id": 1, "db": {"password": "?"}}, {"rows": "@", "fields": ["db"]}),
        ({"lines": [{"note": "DB_PASSWORD=?"}]}, {"rows": "@", "fields": {"lines": {"fields": ["note"]}}}),
        ([{"n": "a"}, {"n": "DB_PASSWORD=?"}], {"rows": "@", "fields": ["n"], "max_rows": 1, "summary": "count(n)"}),
    ],
)
def test_the_text_says_when_it_has_masked_something(data, keys):
    def text(value, **more):
        return shown(json.loads(json.dumps(data).replace("?", value)), **keys, **more)

    assert text("x").count(NOTICE) == 1
    assert "***" in text("x")
    assert "인증 정보는 ***로 가렸습니다." in text("x", language="ko")
    assert NOTICE not in text("***")
    assert "***" in text("***")


def test_a_mask_in_a_row_that_is_cut_needs_no_notice():
    rows = [{"note": "n" * 150}] * 10 + [{"note": GITHUB}]
    assert NOTICE not in shown(rows, rows="@", fields=["note"], max_bytes=1000)


def test_settings_in_variables_are_data(serve, monkeypatch):
    for name, value in {"SAP_CLIENT": "100", "ERP_WAREHOUSE": "Seoul", "ERP_KEY": "k3y-0f-erp"}.items():
        monkeypatch.setenv(name, value)
    rows = [{"id": "A-100", "at": "Seoul"}, {"id": "k3y-0f-erp", "at": "100"}]
    server = serve(lambda request: (400, {"message": "No Seoul"}) if len(server.seen) > 1 else rows)
    query = {"sap-client": "${SAP_CLIENT}", "w": "${ERP_WAREHOUSE}", "k": "${ERP_KEY}"}
    tool = api_tool(Profile(request={"url": server.url, "query": query}, rows="@", fields=["id", "at"]))
    text = tool()
    assert table(text) == [rows[0], {"id": "***", "at": "100"}]
    assert NOTICE in text
    assert "Why: No ***" in tool()


@pytest.mark.parametrize(
    ("name", "value", "template", "secrets"),
    [
        ("ERP_PASSWORD", "100", {}, ["100"]),
        ("GITHUB_PAT", "abcdef", {}, ["abcdef"]),
        ("ERP", "abcdefg", {"Authorization": "Bearer ${ERP}"}, ["abcdefg"]),
        ("ERP", "abc", {"login": {"password": "${ERP}"}}, ["abc"]),
        ("ERP", "abc", "<Password>${ERP}</Password>", ["abc"]),
        ("ERP", "abc", "https://kim:${ERP}@x.test", ["abc"]),
        ("APP_ID", "abcdefgh", "https://x.test/?appid=${APP_ID}", ["abcdefgh"]),
        ("ERP", "9f86d081884c7d65", {"x": "${ERP}"}, ["9f86d081884c7d65"]),
        ("ERP_URL", "https://kim:hunter2@erp.test/v2", "${ERP_URL}/a", ["kim:hunter2", "hunter2"]),
        ("ERP_URL", "https://erp-staging.test/v2", "${ERP_URL}/a", []),
        ("ERP", "https://erp2-staging.test:8443", "${ERP}/a", []),
        ("TENANT_ID", "9f86d081-884c-7d65-9a2f-eaa0c55ad015", "/${TENANT_ID}", []),
        ("CLUSTER", "k8s-prod-ap-northeast-2", {"c": "${CLUSTER}"}, []),
        ("SAP_CLIENT", "100", {"Cookie": "sap-client=${SAP_CLIENT}"}, []),
        ("PROJECT_KEY", "OPS", {"key": "${PROJECT_KEY}"}, []),
    ],
)
def test_a_variable_is_a_credential_by_its_name_its_use_or_its_form(name, value, template, secrets):
    assert secrets_among({name: value}, names_sent_under(template)) == secrets


def test_numbered_masks_differ_as_the_values_do():
    values = ["hunter2", "hunter3", "hunter2"]
    redactor = Redactor(("k3y-0f-erp",)).numbering()
    rows = redactor.data([{"password": value, "note": f"PW={value}", GITHUB: "k3y-0f-erp"} for value in values])
    masks = [row["password"] for row in rows]
    assert masks[0] == masks[2] != masks[1]
    assert [row["note"] for row in rows] == [f"PW={mask}" for mask in masks]
    assert redactor.has_masked
    assert not re.search("hunter|ghp_|k3y", json.dumps(rows))
    assert NO_SECRETS.data(rows) == rows


def test_one_credential_is_found_among_many_rows():
    rows = [{"id": n, "lines": [{"n": {"a": {"b": "text"}}}]} for n in range(2000)]
    assert NO_SECRETS.data(rows) is rows
    rows[1500] = {"id": 0, "lines": [{"n": {"a": {"pw": "x"}}}], "k": 'a"b\\c-key'}
    masked = Redactor(('a"b\\c-key',)).data(rows)
    assert masked == [*rows[:1500], {"id": 0, "lines": [{"n": {"a": {"pw": "***"}}}], "k": "***"}, *rows[1501:]]


@pytest.mark.parametrize("seed", range(200))
def test_planted_credentials_go_and_all_else_stays(seed):
    rng = random.Random(seed)

    def build(depth):
        """Some data, and the same with its credentials masked."""
        secret = "".join(rng.choices(string.ascii_letters, k=rng.randint(4, 20))) + str(rng.randint(0, 99))
        match rng.randrange(7 if depth else 5):
            case 0:
                return (rng.choice(ORDINARY_TEXTS),) * 2
            case 1:
                return (dict(rng.sample(sorted(ORDINARY_MEMBERS.items()), 3)),) * 2
            case 2:
                return {(name := rng.choice(CREDENTIAL_NAMES)): f"z{secret}"}, {name: "***"}
            case 3:
                template = "\n".join([rng.choice(TEXTS_WITH_A_CREDENTIAL), "The end."])
                return filled(template, secret), filled(template, "***")
            case 4:
                return f"see\n{rng.choice(TOKENS)} here", "see\n*** here"
        data, masked = map(list, zip(*(build(depth - 1) for _ in range(3)), strict=True))
        return (
            (data, masked)
            if rng.random() < 0.5
            else (dict(zip("abc", data, strict=True)), dict(zip("abc", masked, strict=True)))
        )

    data, masked = map(list, zip(*(build(6) for _ in range(3)), strict=True))
    redactor = NO_SECRETS.watching()
    assert redactor.data(data) == masked
    assert redactor.has_masked == (data != masked)
    again = NO_SECRETS.watching()
    assert again.data(masked) == masked
    assert not (again.has_masked)


def test_the_quick_look_misses_nothing():
    rng = random.Random(0)
    parts = [*CREDENTIAL_NAMES, *TOKENS[:3], "key", "Api", "pass", "word", "sig", "value", "hunter2", "a1" * 9, "2"]
    parts += [*"_-. =:>\"'<?&@\n\t`,", ": ", "--", "://", "**", '\\"', "Bearer ", '"]']
    for _ in range(30_000):
        text = "".join(rng.choices(parts, k=rng.randint(1, 6)))
        if any([*known_tokens(text), *url_credentials(text), *named_credentials(text), *tabled_credentials(text)]):
            assert has_signs(text), text
            assert has_signs(json.dumps(text, ensure_ascii=False)), text
        if is_credential_name(text):
            assert has_signs(json.dumps({text: 1}, ensure_ascii=False)), text


@pytest.mark.parametrize(
    "template", ["Authorization: KakaoAK ?", "The password is ?.", "비밀번호는 ?입니다", "Use live_sk_?", "비번: ?"]
)
def test_a_credential_is_known_by_its_place(template):
    text = shown({"note": template.replace("?", "Zx9Qw7Lm2Kp4Rt8Vb3Nc6")})
    assert "Zx9Q" not in text
    assert NOTICE in text


def test_a_commands_arguments_name_a_credential():
    arguments = ["--password", "hunter2", "--no-password", "shop", "--token", "--verbose"]
    assert NO_SECRETS.data(arguments) == ["--password", "***", *arguments[2:]]


def test_tokens_that_name_something_are_data():
    record = {
        "ClientToken": "550e8400-e29b-41d4-a716-446655440000",
        "CreationToken": "console-d215fa78",
        "fromToken": "Ethereum",
        "design_token": "color.primary.500",
        "time_to_first_token": "120ms",
        "chargeBearer": "SLEV",
        "dsn": "5.1.1",
    }
    assert NO_SECRETS.data(record) is record


@pytest.mark.parametrize(
    ("body", "given"),
    [
        ({"message": "Bad password=hunter2"}, {"status": 400}),
        ({"data": [{"id": 1}], "next": "https://x.test/a?page=2&api_key=hunter2"}, {}),
        ({"data": []}, {"args": {"api_key": "hunter2"}}),
        ({"message": "Held for password=hunter2", "data": []}, {}),
        ({"error": "Bad password=hunter2", "data": [{"id": 1}]}, {}),
    ],
)
def test_a_mask_outside_the_rows_has_its_notice_too(body, given):
    text = shape(body, Profile(rows="data", fields=["id"], next="next"), **given).text
    assert "hunter2" not in text
    assert text.count(NOTICE) == 1


@pytest.mark.parametrize(
    "text",
    [
        "password:\n  type: string",
        "password:\n  - required",
        "secret:\n  secretKeyRef:\n    name: db",
        "  password:\n  hunter2x",
        "if not password:\n    return_early",
        "Args:\n    password:\n        The user's password.",
        "token:\n    fetch_token()",
        "| user | password |\n| --- | --- |",
        "| Field | Type |\n| --- | --- |\n| password | string |\n| api_key | Your key, from the console |",
        "| name | token | price |\n| --- | --- | --- |\n| Tether | USDT | 1.00 |",
        "| Test | Result |\n| --- | --- |\n| The user resets a password | passed |",
        "| Secret | Use |\n|---|---|\n| `NPM_TOKEN` | Publishes |\n| DOCKER_USERNAME | Signs in |",
        "| Reset password | failed |\n| Forgot password | https://example.com/forgot |",
        "| password | varchar(255) |\n| api_key | uuid |",
        "| golang-jwt/jwt | v5.2.1 |\n| API key | 2026-03-01 |",
        "echo $token | base64",
        "jwt:\n\tscripts/make-jwt.sh",
        'pat = "*.tar.gz"',
        "| 항목 | 설명 |\n| --- | --- |\n| password | 비밀번호 |",
    ],
)
def test_yaml_and_tables_that_only_speak_of_a_credential_stay(text):
    assert NO_SECRETS.unvetted(text) == text


@pytest.mark.parametrize(
    "text", ["| Setting | Value |\n|---|---|\n| **API key** | `?` |\n| Region | eu |", "| password | ? |"]
)
@pytest.mark.parametrize("value", ["hunter2", "a8Fk2x9Q", "Tr0ub4dor&3"])
def test_a_cell_beside_a_label_is_masked_if_it_looks_like_a_credential(text, value):
    assert NO_SECRETS.unvetted(text.replace("?", value)) == text.replace("?", "***")


def test_a_block_of_several_lines_is_masked_whole():
    text = "private_key: |\n  TUlJRXZRSUJBREFO\n  QmdrcWhraUc5dzBC\nhost: db"
    assert NO_SECRETS.unvetted(text) == "private_key: |\n  ***\nhost: db"


@pytest.mark.parametrize(
    "text",
    [
        "secrets: |\n  USER=admin\n  password: hunter2x",
        "credentials: |\n  username=admin\n  password = hunter2x",
        "secrets: |\n  USER=admin\n  password:\n    hunter2x",
        "credentials: |\n  production\n  password=hunter2x\n  cert=" + "A" * 240,
    ],
)
def test_a_block_hides_no_assignment_inside_it_from_the_search(text):
    assert "hunter2x" not in NO_SECRETS.unvetted(text)


def test_a_personal_access_token_is_masked_and_a_pattern_is_not():
    assert NO_SECRETS.data([{"azure_pat": "q7w8e9r0t1y2u3i4"}, {"pat": "^a.*z$"}]) == [
        {"azure_pat": "***"},
        {"pat": "^a.*z$"},
    ]


@pytest.mark.parametrize("wrap", [lambda inner: {"in": inner, "n": 1}, lambda inner: [inner, 1]])
def test_a_credential_is_masked_at_the_greatest_depth_allowed(wrap):
    data = {"password": "hunter2xyz"}
    for _ in range(195):
        data = wrap(data)
    assert json.dumps(NO_SECRETS.data(data)) == json.dumps(data).replace("hunter2xyz", "***")


def test_rows_are_masked_each_by_its_own_labels_and_options():
    rows = [{"name": "COLOUR", "value": "teal", "args": ["run", "--password"]} for _ in range(600)]
    rows[400] = {"name": "DB_PASSWORD", "value": "hunter2xyz", "args": ["--password", "s3cretXyz", "-v"]}
    masked = NO_SECRETS.data(rows)
    assert masked[400] == {"name": "DB_PASSWORD", "value": "***", "args": ["--password", "***", "-v"]}
    assert masked[:400] + masked[401:] == rows[:400] + rows[401:]
    assert rows[400]["value"] == "hunter2xyz"
