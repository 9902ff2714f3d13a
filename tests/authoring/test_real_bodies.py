"""The library on real responses, against a reading of them that shares no code with shaper."""

import json
from datetime import UTC, datetime
from decimal import Decimal
from xml.etree import ElementTree

import pytest

from shaper import Profile, shape
from shaper.authoring.samples import samples_of
from shaper.profile.files import BUNDLED


def at(value, dotted):
    for key in dotted.split("."):
        value = value[int(key)] if isinstance(value, list) else (value or {}).get(key)
    return value


def epoch(seconds):
    return seconds and f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M:%SZ}"


def in_utc(text):
    return epoch(datetime.fromisoformat(text).timestamp())


def day(digits):
    return f"{digits[:4]}-{digits[4:6]}-{digits[6:8]}"


def dollars(row, key):
    return f"{Decimal(row[key]) / 100:.2f} {row['currency'].upper()}"


def same(names):
    return {name: name for name in names.split()}


def element_rows(root, tag):
    return [{child.tag.rpartition("}")[2]: child.text for child in row} for row in root.iterfind(f".//{{*}}{tag}")]


PULL = same("number title draft") | {"author": "user.login", "branch": "head.ref", "updated": "updated_at"}

# The profile, the body, its rows, its total, and each column as a dotted path or a function of the row.
WHITELISTED = [
    (
        "github-issues",
        "github-issues.json",
        lambda body: body,
        None,
        same("number title state comments")
        | {
            "author": "user.login",
            "labels": lambda row: [label["name"] for label in row["labels"]],
            "updated": "updated_at",
            "kind": lambda row: "pull request" if "pull_request" in row else "issue",
        },
    ),
    ("github-pulls", "github-pulls.json", lambda body: body, None, PULL | same("state")),
    (
        "github-pull",
        "github-pull-detail.json",
        lambda body: [body],
        None,
        PULL
        | same("state merged mergeable_state commits changed_files additions deletions body")
        | {"base": "base.ref", "url": "html_url"},
    ),
    (
        "github-repositories",
        "github-search-repositories.json",
        "items",
        "total_count",
        same("description language")
        | {"repository": "full_name", "stars": "stargazers_count", "forks": "forks_count"}
        | {"pushed": lambda row: row["pushed_at"][:10]},
    ),
    (
        "jira-issues",
        "jira-search-issues.json",
        "issues",
        "total",
        {
            "key": "key",
            "summary": "fields.summary",
            "status": "fields.status.name",
            "priority": "fields.priority.name",
            "assignee": "fields.assignee.displayName",
            "updated": lambda row: in_utc(row["fields"]["updated"]),
        },
    ),
    (
        "jira-projects",
        "jira-projects.json",
        lambda body: body,
        None,
        same("id key name") | {"category": "projectCategory.name"},
    ),
    (
        "slack-channels",
        "slack-conversations-list.json",
        "channels",
        None,
        same("id name")
        | {"private": "is_private", "archived": "is_archived", "members": "num_members", "purpose": "purpose.value"}
        | {"created": lambda row: epoch(row["created"])},
    ),
    (
        "stripe-invoices",
        "stripe-invoices.json",
        "data",
        None,
        same("id customer status")
        | {
            "amount_due": lambda row: dollars(row, "amount_due"),
            "amount_paid": lambda row: dollars(row, "amount_paid"),
            "created": lambda row: epoch(row["created"]),
            "due": lambda row: epoch(row["due_date"]),
        },
    ),
    (
        "kubernetes-pods",
        "kubernetes-pods.json",
        "items",
        None,
        {
            "name": "metadata.name",
            "namespace": "metadata.namespace",
            "phase": "status.phase",
            "restarts": lambda row: sum(each["restartCount"] for each in row["status"]["containerStatuses"]),
            "node": "spec.nodeName",
            "started": "status.startTime",
        },
    ),
    (
        "ec2-instances",
        "aws-ec2-describe-instances.json",
        lambda body: [instance for each in body["Reservations"] for instance in each["Instances"]],
        None,
        {
            "id": "InstanceId",
            "name": lambda row: {tag["Key"]: tag["Value"] for tag in row.get("Tags", [])}.get("Name"),
            "state": "State.Name",
            "type": "InstanceType",
            "zone": "Placement.AvailabilityZone",
            "private_ip": "PrivateIpAddress",
            "image": "ImageId",
            "launched": "LaunchTime",
        },
    ),
    (
        "notion-blocks",
        "notion-block-children.json",
        "results",
        None,
        same("id type has_children")
        | {
            "text": lambda row: "".join(part["plain_text"] for part in row[row["type"]]["rich_text"]),
            "edited": lambda row: in_utc(row["last_edited_time"]),
        },
    ),
    (
        "datadog-monitors",
        "datadog-monitor-search.json",
        "monitors",
        "metadata.total_count",
        same("id name status type query") | {"changed": lambda row: epoch(row["overall_state_modified"])},
    ),
    (
        "datadog-hosts",
        "datadog-hosts.json",
        "host_list",
        "total_matching",
        same("id name up")
        | {"muted": "is_muted", "cpu_percent": "metrics.cpu", "load": "metrics.load"}
        | {"last_reported": lambda row: epoch(row["last_reported_time"])},
    ),
    (
        "datadog-spans",
        "datadog-spans-search.json",
        lambda body: [span["attributes"] for span in body["data"]],
        None,
        same("service env")
        | {"span": "span_id", "resource": "resource_name", "started": "start_timestamp"}
        | {"duration_ns": "custom.duration", "http_status": "custom.http.status_code"},
    ),
    (
        "sap-services",
        "sap-odata-v2-services.json",
        "d.results",
        None,
        {"id": "ID", "title": "Title", "description": "Description", "version": "TechnicalServiceVersion"}
        | {"updated": lambda row: epoch(int(row["UpdatedDate"][6:-2]) // 1000)},
    ),
    (
        "datagokr-tour",
        "datagokr-tour-search.json",
        "response.body.items.item",
        "response.body.totalCount",
        {"콘텐츠 ID": "contentid", "이름": "title", "주소": "addr1", "경도": "mapx", "위도": "mapy"}
        | {"수정일": lambda row: day(row["modifiedtime"])},
    ),
    (
        "datagokr-holidays",
        "datagokr-anniversaries.xml",
        lambda root: element_rows(root, "item"),
        lambda root: int(root.findtext("body/totalCount")),
        {
            "날짜": lambda row: day(row["locdate"]),
            "이름": "dateName",
            "휴일": lambda row: {"Y": "예", "N": "아니요"}[row["isHoliday"]],
            "종류": lambda row: {"01": "국경일", "02": "기념일"}[row["dateKind"]],
        },
    ),
]

# Profiles that leave the fields to the data: only columns that tell the rows apart are compared.
OPEN = [
    (
        "opensearch-msearch",
        "opensearch-msearch-flights.json",
        "responses.0.hits.hits",
        "responses.0.hits.total.value",
        {"_id": "_id"},
    ),
    ("opensearch-ppl", "opensearch-ppl-table.json", "datarows", "total", {"FlightNum": "0"}),
    ("odata-v2", "sap-odata-v2-services.json", "d.results", None, same("ID")),
    ("odata-atom", "odata-atom-products.xml", lambda root: element_rows(root, "properties"), None, same("ID Name")),
    (
        "odata-atom",
        "odata-atom-products-one-entry.xml",
        lambda root: element_rows(root, "properties"),
        None,
        same("ID Name Price"),
    ),
    ("datagokr", "datagokr-tour-search.json", "response.body.items.item", "response.body.totalCount", same("title")),
]


def read(how, value):
    return how(value) if callable(how) else how and at(value, how)


def as_shown(cell, value):
    """Whether the cell is the value, or its start with a count of the rest."""
    if isinstance(cell, str) and isinstance(value, str) and cell != value:
        start, _, mark = cell.rpartition("…")
        return value.startswith(start) and str(len(value) - len(start)) in mark
    return cell == value or (cell in (None, "") and value in (None, ""))


@pytest.mark.parametrize(("name", "file", "rows", "total", "columns"), WHITELISTED + OPEN)
def test_values_are_those_of_the_body(corpus, name, file, rows, total, columns):
    raw = (corpus / file).read_bytes()
    body = ElementTree.fromstring(raw) if file.endswith(".xml") else json.loads(raw, parse_float=Decimal)
    profile = Profile.load(name).replace(format="json", label=False, fold=False, overview=False)
    result, rows = shape(raw, profile), read(rows, body)
    assert result.status == "ok"
    assert result.received == len(rows)
    assert result.total == read(total, body)
    assert result.shown == min(len(rows), profile.max_rows) if profile.fields else result.shown

    shown, _ = json.JSONDecoder(parse_float=Decimal).raw_decode(result.text)
    for cells, row in zip(shown if isinstance(shown, list) else [shown], rows[: result.shown], strict=True):
        wrong = {
            column: cells.get(column)
            for column, how in columns.items()
            if not as_shown(cells.get(column), read(how, row))
        }
        assert wrong == {}


@pytest.mark.parametrize(("name", "file"), [case[:2] for case in WHITELISTED])
def test_the_check_passes_on_the_real_body(shaper, corpus, name, file):
    own = samples_of(BUNDLED / f"{name}.toml")
    status, out, _ = shaper("check", name, corpus / file, *own)
    assert status == 0, out


@pytest.mark.parametrize(
    ("name", "file", "cursor"),
    [
        ("slack-channels", "slack-conversations-list.json", "response_metadata.next_cursor"),
        ("stripe-invoices", "stripe-invoices.json", "data.-1.id"),
        ("datadog-spans", "datadog-spans-search.json", "meta.page.after"),
    ],
)
def test_the_cursor_is_the_source_s(corpus, name, file, cursor):
    raw = (corpus / file).read_bytes()
    assert shape(raw, Profile.load(name).replace(max_rows=100)).text.endswith(at(json.loads(raw), cursor))


def test_one_search_of_the_real_multi_search(corpus):
    body = json.loads((corpus / "opensearch-msearch-flights.json").read_bytes())["responses"][0]
    result = shape(body, "elasticsearch-search")
    assert result.shown == len(body["hits"]["hits"])
    assert result.total == body["hits"]["total"]["value"]
    assert all(hit["_id"] in result.text for hit in body["hits"]["hits"])
