import json
import subprocess
import sys

import pytest

from shaper.cli import main
from shaper.profile.files import BUNDLED
from tests.reading import table

ERP = str(BUNDLED / "samples" / "erp-stock.json")


def test_shape_prints_text_and_savings_apart(capsys):
    assert main(["shape", ERP, "-p", "erp-stock"]) == 0
    printed = capsys.readouterr()
    assert len(table(printed.out)) == 20
    assert "fewer (o200k_base, against minified JSON)" in printed.err


def test_shape_reads_stdin_and_loads_no_http_or_framework_code():
    script = """
import sys
from shaper.cli import main
main(["shape", "-", "-p", "erp-stock", "--arg", "query=볼트", "--json"])
print(*sys.modules, file=sys.stderr)
"""
    ran = subprocess.run(
        [sys.executable, "-c", script], input='{"data":{"items":[]}}', capture_output=True, encoding="utf-8"
    )
    result = json.loads(ran.stdout)
    assert result["status"] == "empty"
    assert "볼트" in result["text"]
    assert not {"httpx", "httpx2", "requests", "mcp", "fastmcp", "langchain", "tenacity", "rich", "tabulate"} & set(
        ran.stderr.split()
    )


def test_the_suffix_tells_the_format(tmp_path, capsys):
    (tmp_path / "a.CSV").write_text("id,name\n007,x\n")
    main(["shape", str(tmp_path / "a.CSV")])
    assert capsys.readouterr().out.endswith("]\nid,name\n007,x\n")


def test_exit_statuses(tmp_path, capsys):
    (tmp_path / "broken.json").write_text("{")
    assert main(["shape", str(tmp_path / "broken.json")]) == 1
    for wrong in (
        ["shape", ERP, "-p", "erp-stok"],
        ["shape", "absent.json"],
        ["shape", ERP, "--arg", "x"],
        ["shape"],
        ["shap"],
        ["call", "erp-stock"],
    ):
        assert main(wrong) == 2
    assert "did you mean 'erp-stock'" in capsys.readouterr().err


def test_bench_steps_add_up_on_the_bundled_samples(capsys):
    assert main(["bench", "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert report["synthetic"]
    for each in report["responses"]:
        assert sum(each["steps"].values()) == each["before"] - each["after"]
    assert main(["bench", "-p", "erp-stock", "--json"]) == 0
    [erp] = json.loads(capsys.readouterr().out)["responses"]
    assert erp["attributes_present"] == 34
    assert erp["attributes_used"] == 5
    assert erp["steps"]["row cap"] == 0
    assert erp["formats"]["tsv"] < erp["formats"]["markdown"] < erp["formats"]["json"]


def test_bench_says_that_its_samples_are_synthetic(capsys):
    main(["bench"])
    assert "synthetic" in capsys.readouterr().out


@pytest.fixture
def order_profile(tmp_path, serve, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    server = serve(lambda request: (201, {"no": 7}))
    (tmp_path / "order.toml").write_text(
        f'tool.writes = true\nparams.qty.type = "integer"\n'
        f'[request]\nmethod = "POST"\nurl = "{server.url}"\nbody.qty = "{{qty}}"'
    )
    return str(tmp_path / "order.toml"), server


def test_call_confirms_a_write_across_runs(order_profile, capsys):
    profile, server = order_profile
    assert main(["call", profile, "qty=many"]) == 1
    assert main(["call", profile, "qty=3"]) == 0
    code = capsys.readouterr().out.split('confirm="')[1][:18]
    assert [main(["call", profile, "qty=3", f"confirm={code}"]) for _ in range(2)] == [0, 1]
    assert [request.body for request in server.seen] == [b'{"qty":3}']


def test_a_preview_has_no_saving_to_report(tmp_path, serve, monkeypatch, capsys):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    server = serve(lambda request: (204, b""))
    (file := tmp_path / "close.toml").write_text(
        f'tool.writes = true\nrequest = {{ method = "POST", url = "{server.url}" }}'
    )
    assert main(["call", str(file)]) == 0
    printed = capsys.readouterr()
    assert "Not sent yet" in printed.out
    assert printed.err == ""
