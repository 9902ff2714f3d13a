from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from shaper.cli.common import JsonOption, ProfileOption, key_values, print_result, read_sample
from shaper.cli.options import Repeated
from shaper.profile.plan import plan_for


def run(
    file: Annotated[Path, Parameter(allow_leading_hyphen=True)],
    /,
    *,
    profile: ProfileOption = None,
    arg: Repeated = (),
    as_json: JsonOption = False,
) -> int:
    """Shape one response: the text goes to stdout and the savings to stderr.

    Parameters
    ----------
    file
        The response; - is stdin.
    arg
        One of the call's arguments, as name=value, for the wording.
    """
    plan, args, sample = plan_for(profile), key_values(arg), read_sample(file)
    return print_result(sample.shape(plan.labelled(sample.path.stem), sample.call(plan, args)).result, as_json=as_json)
