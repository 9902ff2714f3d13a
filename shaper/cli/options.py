"""The kinds of option that several commands have."""

from typing import Annotated

from cyclopts import Parameter, validators

Flag = Annotated[bool, Parameter(negative="")]
Count = Annotated[int | None, Parameter(validator=validators.Number(gt=0))]
Repeated = Annotated[tuple[str, ...], Parameter(negative="", show_default=False)]
