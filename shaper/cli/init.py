import shlex
import sys
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from shaper.authoring.init import draft_profile
from shaper.authoring.openapi.document import holds_api_document
from shaper.authoring.samples import UnusableSample, response_files
from shaper.authoring.wsdl import is_wsdl
from shaper.cli import UsageError
from shaper.cli.common import read_sample


def run(*samples: Annotated[Path, Parameter(allow_leading_hyphen=True)], encoding: str | None = None) -> int:
    """Draft a profile from sample responses of one tool, on stdout.

    Parameters
    ----------
    samples
        Responses, or folders of them; - is stdin.
    encoding
        The samples' charset, where it is not UTF-8.
    """
    files = response_files(samples)
    if not files:
        raise UsageError("no samples; give a response, or a folder of .json, .xml or .csv files")
    responses = [read_sample(file) for file in files]
    for sample in responses:
        if holds_api_document(sample.body) or is_wsdl(sample.body):
            command = f"shaper import {shlex.quote(str(sample.path))} --out DIR"
            raise UsageError(f"{sample.path} describes an API and is not a response; for its profiles, run: {command}")
    try:
        print(draft_profile(responses, encoding), end="")
    except UnusableSample as error:
        print(f"shaper: {error}", file=sys.stderr)
        return 1
    return 0
