"""The package as a whole: its wheel, its public names and the direction of its imports."""

import ast
import os
import re
import subprocess
import sys
import sysconfig
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import shaper

ROOT = Path(__file__).parent.parent
LAYERS = [
    "errors",
    "callers",
    "values",
    "redaction",
    "wording",
    "paths",
    "tokens",
    "profile",
    "decoding",
    "failures",
    "render",
    "inference",
    "pipeline",
    "held",
    "calls",
    "api",
    "proxy",
    "integrations",
    "authoring",
    "measure",
    "cli",
]


def test_the_wheel_works_outside_the_checkout(tmp_path):
    pip = [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run([*pip, "wheel", "--no-deps", "--no-build-isolation", "--wheel-dir", tmp_path, ROOT], check=True)
    subprocess.run([*pip, "install", "--no-deps", "--target", tmp_path / "site", *tmp_path.glob("*.whl")], check=True)
    script = """
import pathlib, shaper
folder = pathlib.Path(shaper.__file__).parent
print(folder, (folder / "py.typed").exists())
print(shaper.shape((folder / "bundled/samples/erp-stock.json").read_bytes(), "erp-stock").shown)
"""
    # -S skips the editable install's link to the checkout; the dependencies come from this environment.
    path = os.pathsep.join([str(tmp_path / "site"), sysconfig.get_path("purelib")])
    printed = subprocess.check_output(
        [sys.executable, "-S", "-c", script], cwd=tmp_path, env=os.environ | {"PYTHONPATH": path}, text=True
    )
    assert printed.splitlines() == [f"{tmp_path / 'site' / 'shaper'} True", "20"]


def test_every_public_name_is_there_and_documented():
    assert all(getattr(shaper, name).__doc__ for name in shaper.__all__)


def test_imports_point_one_way():
    for file in (ROOT / "shaper").rglob("*.py"):
        layer = file.relative_to(ROOT / "shaper").parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))) if layer in LAYERS else ():
            if isinstance(node, ast.ImportFrom) and node.module.startswith("shaper."):
                assert LAYERS.index(node.module.split(".")[1]) <= LAYERS.index(layer), f"{file}: {node.module}"


def test_what_is_declared_is_what_is_imported():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = [each for extra, group in project["optional-dependencies"].items() if extra != "dev" for each in group]
    declared = {re.match(r"[\w-]+", each)[0] for each in project["dependencies"] + extras} - {"tzdata"}  # only data
    imported = set()
    for file in (ROOT / "shaper").rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                imported.add(getattr(node, "module", node.names[0].name).partition(".")[0])
    imported -= {"shaper", "annotationlib", *sys.stdlib_module_names}  # annotationlib comes with Python 3.14
    installed = packages_distributions()
    providers = {name: {each.lower().replace("_", "-") for each in (name, *installed[name])} for name in imported}
    assert {name for name in imported if declared.isdisjoint(providers[name])} == set()
    assert declared.difference(*providers.values()) == set()
