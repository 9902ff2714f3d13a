"""Saving a server's responses, for `shaper init`."""

from pathlib import Path

from shaper.calls.toolbox import is_file_content
from shaper.failures.exceptions import log_exception
from shaper.proxy.payload import Json, as_sent, forms_of
from shaper.redaction.redactor import NO_SECRETS
from shaper.values.names import name_key
from shaper.values.plain import dump_json
from shaper.wording.call import Arguments

_PER_TOOL = 5


class SampleFolder:
    """Keeps the first few responses of each tool that are data, as TOOL.1.json and so on, without credentials."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder

    def save(self, tool: str, reply: Json, arguments: Arguments) -> None:
        files = (self._folder / f"{name_key(tool)[:60]}.{number}.json" for number in range(1, _PER_TOOL + 1))
        try:
            file = next((each for each in files if not each.exists()), None)
            if file is None or reply.get("isError") or is_file_content(tool, arguments, as_sent(reply)):
                return
            if data := max(filter(_is_data, forms_of(reply)), key=lambda form: len(dump_json(form)), default=None):
                text = dump_json(NO_SECRETS.data(data))
                file.touch(mode=0o600)
                file.write_text(text + "\n", encoding="utf-8")
        except Exception as error:  # the call itself has succeeded
            log_exception(error, "saving a sample")


def _is_data(form: object) -> bool:
    return isinstance(form, dict | list)
