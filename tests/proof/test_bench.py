import json
from html.parser import HTMLParser
from pathlib import Path

import pytest

from tests.proof.conftest import ERP_SAMPLE

MARKUP = '</pre><script>alert(1)</script><img src="x">'
SECRET = "hunter2hunter2"


class Report(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.source, self.tags, self.attributes, self.panes = Path(path).read_text(encoding="utf-8"), [], [], []
        self.feed(self.source)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes

    def handle_data(self, data):
        if self.get_starttag_text() and self.get_starttag_text().startswith("<pre") and data.strip():
            self.panes.append(data)


@pytest.fixture
def report(cli):
    def of(name, body):
        Path(name).write_text(body if isinstance(body, str) else json.dumps(body), encoding="utf-8")
        cli("bench", name, "--html", "out.html")
        return Report("out.html")

    return of


def test_the_page_has_both_texts_and_the_measured_figures(cli):
    status, out, _ = cli("bench", ERP_SAMPLE, "-p", "erp-stock", "--html", "out.html", "--json")
    found, page = json.loads(out)["responses"][0], Report("out.html")
    raw, shaped = page.panes
    assert status == 0
    assert json.loads(raw) == json.loads(ERP_SAMPLE.read_bytes())
    assert "| 품번 | 품명 | 재고 | 단위 | 납기 |" in shaped
    assert f"{found['before']:,} → {found['after']:,} tokens" in page.source
    assert all(f"<td>{-saved:+,}</td>" in page.source for saved in found["steps"].values() if saved)
    assert all(cost["path"] + " <small>" in page.source for cost in found["costliest"])


def test_data_stays_text_and_nothing_is_fetched(report):
    page = report("a&b.json", [{MARKUP: MARKUP, "id": number, "odd": "\ud800\u202e"} for number in range(3)])
    assert not {"script", "img", "link", "iframe"} & set(page.tags)
    assert not {"src", "href"} & dict(page.attributes).keys()
    assert "url(" not in page.source
    assert "\u202e" not in page.source
    assert json.loads(page.panes[0])[0][MARKUP] == MARKUP


@pytest.mark.parametrize(
    ("name", "body"),
    [
        ("key.json", [{"id": 1, "apiKey": SECRET}]),
        ("pair.json", [{"id": 1, "env": [{"name": "DB_PASSWORD", "value": SECRET}]}]),
        ("link.json", {"items": [{"id": 1}], "next": f"https://example.com/?serviceKey={SECRET}"}),
        ("column.csv", f"id,password\n1,{SECRET}\n"),
        ("columns.txt", f"ID   PASSWORD\n1    {SECRET}\n2    {SECRET}\n3    {SECRET}\n"),
        ("page.html", "<html><table><tr><th>id<th>password" + f"<tr><td>1<td>{SECRET}" * 3 + "</table>"),
        ("output.json", {"stdout": "ID   PASSWORD\n" + f"1    {SECRET}\n" * 12}),
        ("element.xml", f"<r><i><id>1</id><secret>{SECRET}</secret></i></r>"),
        ("broken.json", f'{{"id": 1, "token": "{SECRET}", '),
        ("prose.txt", f"Log in with password={SECRET} today."),
    ],
)
def test_credentials_are_masked(report, name, body):
    page = report(name, body)
    assert "***" in page.panes[0]
    assert SECRET not in page.source


def test_a_long_response_is_cut_and_the_page_says_so(report):
    page = report("long.json", [{"id": number, "text": "word " * 20} for number in range(400)])
    assert len(page.panes[0]) == 20_000
    assert "first 20,000 of 48," in page.source


def test_many_responses_give_one_line_each_at_80_columns(cli):
    names = [f"a-response-with-a-long-name-{number:02}" for number in range(16)]
    for name in names:
        Path(f"{name}.json").write_text(json.dumps([{"id": row, "n": row * 7} for row in range(30)]))
    _, out, _ = cli("bench", ".", "--html", "out.html")
    assert out.count("costliest fields:") == 1
    assert [line.split()[0] for line in out.splitlines() if "30/30" in line] == names
    assert max(map(len, out.splitlines())) <= 80
    assert Report("out.html").tags.count("a") == 16
    assert cli("bench", ".", "--details")[1].count("costliest fields") == 16


def test_a_failure_is_shown_and_claims_no_saving(cli):
    Path("bad.json").write_text("{broken")
    status, out, _ = cli("bench", "bad.json", "--html", "out.html")
    assert status == 1
    assert "failed" in out
    assert "geometric mean" not in out
    assert "<b>failed</b>" in Report("out.html").source


def test_the_rows_positions_are_not_charged_to_the_choice_of_fields(cli):
    runs = [{"name": f"shard-{n}", "state": "failed" if n == 333 else "passed", "seconds": n % 50} for n in range(600)]
    Path("runs.json").write_text(json.dumps(runs))
    found = json.loads(cli("bench", "runs.json", "--json")[1])["responses"][0]
    assert "| # |" in cli("shape", "runs.json")[1]
    assert found["steps"]["whitelist"] == 0
