"""What is said of a body, a path or a value that is not plain to read."""

LINES = {
    "units_row": ("Units, from the file: {units}.", "파일에 적힌 단위: {units}."),
    "no_header": ("The file has no header, so its columns are numbered.", "파일에 헤더가 없어 열에 번호를 붙였습니다."),
    "footer_lines": (
        "Lines of text under the file's rows, left out: {count}.",
        "파일 끝의 설명 {count}줄은 제외했습니다.",
    ),
    "subtotal_rows": (
        "The file's own subtotal rows are left out: {count}.",
        "파일에 있던 소계 행 {count}개는 제외했습니다.",
    ),
    "tables_left_out": (
        "Other tables in the text, left out: {count}.",
        "본문에 있던 다른 테이블 {count}개는 제외했습니다.",
    ),
    "total_row": ("The file's own total row is left out.", "파일에 있던 합계 행은 제외했습니다."),
    "words_withheld": (
        "Some of the source's words around the data are not shown.",
        "데이터 앞뒤에 있던 문구 중 일부는 표시하지 않았습니다.",
    ),
}

PARTS = {
    "path_syntax": (
        "{text!r} is not a JMESPath path; put a key with spaces or signs in double quotes",
        "올바른 JMESPath 경로가 아닙니다: {text!r}. 공백이나 기호가 있는 키는 큰따옴표로 감싸세요.",
    ),
    "path_too_long": (
        "a path may have at most {count} dots, brackets and operators",
        "경로에는 점, 괄호, 연산자를 합쳐 {count}개까지 쓸 수 있습니다.",
    ),
    "path_copies": (
        "a path may make at most {count} copies of its data",
        "경로 하나로는 데이터를 {count}배까지만 복제할 수 있습니다.",
    ),
    "path_literal": (
        "{text} is a literal, not a key: drop the quotes or use double ones",
        "{text} 부분은 키가 아니라 리터럴입니다. 따옴표를 빼거나 큰따옴표를 쓰세요.",
    ),
    "path_zero_step": ("a slice's step cannot be 0", "슬라이스의 간격은 0일 수 없습니다."),
    "path_no_function": ("no function {name}(){hint}", "{name}() 함수는 없습니다{hint}"),
    "path_arguments": ("{name}() takes {count} argument(s)", "{name}() 함수에는 인자가 {count}개 필요합니다."),
    "did_you_mean": ("; did you mean {name!r}?", ". 비슷한 이름: {name}"),
    "choose_from": ("; choose from {names}", ". 쓸 수 있는 이름: {names}"),
    "html_page": ("An HTML page came instead of data. {title}", "데이터 대신 HTML 페이지를 받았습니다. {title}"),
    "broken": ("Not valid {kind}: {cause}.", "올바른 {kind} 형식이 아닙니다: {cause}."),
    "syntax_at": ("{fault} at line {line}, column {column}", "{line}번째 줄 {column}번째 글자에서 구문 오류"),
    "on_line": ("line {line}", "{line}번째 줄"),
    "number_out_of_range": ("a number is out of range", "범위를 벗어난 숫자"),
    "lone_surrogate": ("a character is not valid Unicode", "유니코드가 아닌 문자"),
    "control_character": ("it has a control character", "제어 문자 포함"),
    "too_many_aliases": (
        "With its aliases written out, the YAML is too large.",
        "별칭을 모두 펼치면 YAML이 너무 커집니다.",
    ),
    "entities": ("entities are disabled", "허용되지 않는 엔티티 사용"),
    "csv_syntax": ("{fault}", "따옴표 또는 구분자 오류"),
    "no_header_only": ("no header, only {text!r}", "헤더 없이 {text!r} 한 줄만 있음"),
    "row_too_wide": (
        "row {row} has {cells} cells under {headers} headers",
        "헤더는 {headers}개인데 {row}번째 행의 값은 {cells}개",
    ),
    "wrong_charset": (
        "The body is not in {charset}. The profile's `encoding` must name the real charset.",
        "본문이 {charset} 인코딩이 아닙니다. 프로필의 `encoding`에 실제 인코딩을 지정해야 합니다.",
    ),
    "too_large": ("The body is over the limit of {megabytes} MB.", "본문이 {megabytes} MB 한도를 넘습니다."),
    "too_deep": (
        "The data is nested more than {levels} levels deep.",
        "데이터가 {levels}단계보다 깊게 중첩되어 있습니다.",
    ),
    "mixed_kinds": (
        "{place}: values of different kinds have no order and no equality{shown}",
        "{place}: 타입이 다른 값끼리는 비교할 수 없습니다{shown}",
    ),
    "mixed_units": (
        "{place}: the values are in different units or currencies{shown}",
        "{place}: 값의 단위나 통화가 서로 다릅니다{shown}",
    ),
    "unclear_value": (
        "{place}: a value is not clearly a number or a date{shown}",
        "{place}: 숫자나 날짜인지 분명하지 않은 값이 있습니다{shown}",
    ),
    "unclear_order": (
        "{place}: the answer depends on a time of day, a zone or a unit's size that is not given{shown}",
        "{place}: 시각, 시간대 또는 단위의 크기를 알 수 없어 비교할 수 없습니다{shown}",
    ),
    "not_one_value": (
        "{place}: a list or an object is not one value; use contains() or a path into it{shown}",
        "{place}: 목록이나 객체는 단일 값이 아닙니다. contains() 함수나 하위 경로를 쓰세요{shown}",
    ),
    "not_a_number": ("{place}: a value is not a plain number{shown}", "{place}: 숫자가 아닌 값이 있습니다{shown}"),
    "wrong_argument": (
        "{place}: a function was given a kind of value that it does not take{shown}",
        "{place}: 함수에 넣을 수 없는 타입의 값이 있습니다{shown}",
    ),
}
