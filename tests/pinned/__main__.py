import tomlkit

from tests.pinned import FILES, cases_in, text_of
from tests.vocabulary import use_exact_counts

use_exact_counts()
for file in FILES:
    document = tomlkit.parse(file.read_text(encoding="utf-8"))
    for name, case in cases_in(file).items():
        if (text := text_of(case)) != case.get("text"):
            document[name]["text"] = tomlkit.parse(f"text = '''\n{text}'''")["text"]
            print(f"{file.name}: {name}")
    file.write_text(tomlkit.dumps(document), encoding="utf-8")
