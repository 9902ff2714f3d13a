"""Everything that shaper says to a model, in English and Korean.

In Korean a sentence ends in -니다 and an instruction in -세요, and a label or a failure's name is a noun phrase. A
placeholder is followed by a noun ("{name} 인자는") or by a particle that has one form, since its last sound is unknown.
"""

from shaper.wording.phrases import failures, inputs, reading, results, text, tools

LANGUAGES = ("en", "ko")

_SUBJECTS = (results, failures, inputs, text, reading, tools)

# These start a line, so data that reads like one of them is marked as data.
LINES = {key: texts for subject in _SUBJECTS for key, texts in subject.LINES.items()}
PARTS = {key: texts for subject in _SUBJECTS for key, texts in subject.PARTS.items()}
