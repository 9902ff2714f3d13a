"""A text that is not a path."""

from shaper.errors import Phrase
from shaper.wording.words import words_for


class NotAPath(ValueError):
    """Its message is for a profile's author. A model that wrote the path is told `why`, in its own language."""

    def __init__(self, phrase: str, /, **values: object) -> None:
        self.why = Phrase(phrase, **values)
        super().__init__(words_for("en").say(self.why))
