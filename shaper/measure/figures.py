"""Figures as every report words them."""

BASELINES = "minified JSON, or XML, CSV and text as they came"
STEP_NOTES = {"row cap": "data dropped", "whitelist": "data dropped", "clipping": "data dropped", "format": "same data"}


def token_count(count: int, exact: bool) -> str:
    return f"{'' if exact else '~'}{count:,}"
