"""What read_result says."""

LINES = {
    "searched": (
        "The search matched {count} of the {received} rows received.",
        "받은 {received}건 중 {count}건이 검색어와 일치합니다.",
    ),
    "matched_elsewhere": ("Matches outside the rows: {places}", "행 이외의 일치 위치: {places}"),
    "which_table": (
        "In sql, t is {name}; other tables go by their quoted names.",
        "sql에서 t는 {name} 테이블이며, 다른 테이블은 이름을 큰따옴표로 감싸 씁니다.",
    ),
    "covers_all": ("Covers all {count} rows of {table}.", "조회 범위: {table}의 {count}건 전체."),
    "covers_held": (
        "Covers only the {count} rows held in {table}, not the whole source.",
        "조회 범위: 전체 데이터가 아니라 {table}에 보관된 {count}건만.",
    ),
    "items_unsent": (
        "Lists that are incomplete: {name}, of which the source did not send {count} items.",
        "일부만 받은 목록: {name}. 응답에 포함되지 않은 항목이 {count}개 있습니다.",
    ),
    "compared_as_text": (
        "Column {name} is text, because of the value {value}, and was compared as text: not as numbers or dates.",
        "문자열로 비교한 열: {name}. {value} 값이 있어 숫자나 날짜의 순서를 따르지 않습니다.",
    ),
    "to_compare_values": ("For their own order, write {form}.", "숫자나 날짜로 비교하려면 다음과 같이 쓰세요: {form}"),
    "to_convert_first": (
        "Convert it first with strptime, replace or split: try_cast gives null for all but plain numbers or ISO dates.",
        "먼저 strptime, replace, split으로 변환하세요. try_cast는 단순한 숫자와 ISO 날짜가 아니면 null로 만듭니다.",
    ),
    "matched_as_text": (
        "Matched as spelt: {name}. So 1.1 is not 1.10. To match numbers, add ::double to both sides.",
        "표기대로 비교한 열: {name}. 1.1과 1.10은 다릅니다. 숫자로 비교하려면 양쪽에 ::double을 붙이세요.",
    ),
    "lists_grouped": (
        "Grouped by whole lists: {name}. For a row an item: {query}",
        "목록 단위로 묶은 열: {name}. 항목별로 묶으려면: {query}",
    ),
    "items_apart": (
        "Each condition may be met by another item of the list. For one item that meets them all: {query} where …",
        "조건마다 목록의 서로 다른 항목이 일치했을 수 있습니다. 모든 조건에 맞는 항목 하나를 찾으려면: {query} where …",
    ),
    "taken_for_null": ("Taken for null in {name}: {values}.", "빈 값으로 처리한 값({name}): {values}."),
    "units_overlooked": (
        "The table has several values of {name} ({unit}). If the amounts are in these, filter or group by that column.",
        "{name} 열의 값이 여러 가지입니다({unit}). 집계한 값의 단위라면 이 열로 필터링하거나 그룹화하세요.",
    ),
    "in_units": (
        "Units of {name}: {unit}. A sum or an order across them means nothing.",
        "단위가 섞인 열({name}): {unit}. 단위가 다른 값끼리 더하거나 정렬하면 의미가 없습니다.",
    ),
    "approximate": (
        "Computed approximately, since it needs over 38 digits: {name}.",
        "38자리를 넘어 근삿값으로 계산한 열: {name}.",
    ),
    "in_unit": ("Unit of {name}: {unit}.", "단위({name}): {unit}."),
    "lines_shown": (
        "Showing lines {first} to {last} of {count}.",
        "전체 {count}줄 중 {first}~{last}줄을 표시했습니다.",
    ),
    "characters_shown": (
        "Showing characters {first} to {last} of {count}.",
        "전체 {count}자 중 {first}~{last}번째 글자를 표시했습니다.",
    ),
    "t_is": ("Table t here is {name}.", "이 쿼리에서 t가 가리키는 목록: {name}."),
    "want_refused": (
        "The query in want was not run, so this is the ordinary result. Why: {why}",
        "want의 쿼리를 실행하지 못해 일반 결과를 표시했습니다. 원인: {why}",
    ),
    "columns_of": ("Columns of {table}:", "열 목록({table}):"),
    "other_tables": ("Other tables:", "다른 테이블:"),
}

PARTS = {
    "step_repeat": (
        "Do not retry this handle. Fetch the rows anew from {tool}, but only by a call that changes no data.",
        "이 핸들로는 재시도하지 마세요. {tool}에서 다시 조회하되, 데이터를 변경하는 호출은 하지 마세요.",
    ),
    "match": ("match", "일치 위치"),
    "reader_description": (
        "Read a held result. sql: one DuckDB SELECT on all its rows as table t, with columns named as shown; another"
        ' result is a table too, as "its handle". path: JMESPath to any part (with sql, that part is t). search: words'
        " to find. offset: rows or lines to skip. raw: exact JSON.",
        "보관된 결과를 읽습니다. sql: 전체 행(테이블 t, 열 이름은 표시된 대로)에 실행할 DuckDB SELECT 하나. 다른"
        ' 결과는 "핸들"이 테이블명. path: JMESPath(sql과 쓰면 그 부분이 t). search: 검색어. offset: 건너뛸 행·줄 수.'
        " raw: JSON 그대로.",
    ),
    # Where "all" stood in the hints, a small model asked for all.
    "want_explained": (
        "A tool's optional `want` argument saves a second call. Give the question's keywords: the fields, rows and"
        " passages that match come first. Or give a DuckDB SELECT over the result as table t. Only to read a whole"
        " result, which may be very long, give all.",
        "도구의 선택 인자 `want`를 쓰면 추가 호출이 줄어듭니다. 질문의 검색어를 넣으면 일치하는 필드·행·구절을 먼저"
        " 표시합니다. 결과(테이블 t)에 대한 DuckDB SELECT도 됩니다. 긴 결과 전체가 꼭 필요할 때만 all을 넣으세요.",
    ),
    "want_hint": ("keywords to find, or SELECT", "검색어 또는 SELECT"),
    "want_short_hint": ("keywords or SELECT", "검색어/SELECT"),
    "want_columns": ("Columns of t: {names}", "t의 열: {names}"),
    "earlier_tool": ("the tool that gave it", "핸들을 발급한 도구"),
    "rows_are_empty": ("{name} is an empty list.", "{name} 목록이 비어 있습니다."),
    "handle_gone": ("A result that it names is no longer held.", "쿼리에 쓴 결과가 더 이상 보관되어 있지 않습니다."),
    "too_nested": ("The query or the data is nested too deeply.", "쿼리나 데이터가 너무 깊게 중첩되어 있습니다."),
    "sql_nearest": ("{text} Did you mean {name}?", "{text} 비슷한 이름: {name}"),
    "sql_one_select": ("sql takes one SELECT and nothing else.", "sql에는 SELECT 문 하나만 쓸 수 있습니다."),
    "sql_forbidden": (
        "{name}() is not available: a query reads held rows only.",
        "{name}() 함수는 쓸 수 없습니다. 쿼리로는 보관된 행만 읽을 수 있습니다.",
    ),
    "sql_no_table": (
        "No table {name}. The rows are in t, and those of another result in its handle, in double quotes.",
        "{name} 테이블이 없습니다. 현재 결과는 t이고, 다른 결과는 핸들을 큰따옴표로 감싸 테이블명으로 쓰세요.",
    ),
    "sql_with_no_table": (
        "A WITH reads a table that does not exist.",
        "WITH 절에서 존재하지 않는 테이블을 읽고 있습니다.",
    ),
    "sql_mixed_units": (
        "{name} has several units ({units}), so its numbers cannot be added or compared. Filter or group by {column}.",
        "{name} 열에는 단위가 섞여 있어({units}) 그대로 더하거나 비교할 수 없습니다. {column} 열로 필터링하거나"
        " 그룹화하세요.",
    ),
    "sql_of_items": (
        "{name} is a list in each row. To count, filter or add up its items, start from: {query}",
        "{name} 열은 행마다 목록입니다. 항목을 세거나 거르거나 더하려면 다음 쿼리에서 시작하세요: {query}",
    ),
    "sql_of_a_list": ("{text} For the items of a list: {query}", "{text} 목록의 항목을 다루려면: {query}"),
    "sql_index_zero": ("In SQL the first item of a list is [1].", "SQL에서 목록의 첫 항목은 [1]입니다."),
    "sql_too_long": ("sql takes at most {chars} characters.", "sql은 {chars}자까지 쓸 수 있습니다."),
    "sql_too_many_tables": (
        "A query reads at most {count} tables.",
        "쿼리 하나에는 테이블을 {count}개까지 쓸 수 있습니다.",
    ),
    "sql_too_slow": (
        "The query was stopped after {seconds} s. Ask for less, or give each join a condition.",
        "쿼리가 {seconds}초를 넘겨 중단되었습니다. 범위를 줄이거나 조인마다 조건을 넣으세요.",
    ),
    "sql_too_large": (
        "The query needs too much memory, or its answer is too large. Ask for less.",
        "쿼리가 메모리를 너무 많이 쓰거나 결과가 너무 큽니다. 범위를 줄이세요.",
    ),
    "sql_engine_ended": (
        "The SQL engine stopped before it answered. path, search and offset work without it.",
        "SQL 엔진이 응답하기 전에 종료되었습니다. path, search, offset은 엔진 없이도 쓸 수 있습니다.",
    ),
    "sql_no_engine": (
        "The duckdb package is not installed. path, search and offset work without it.",
        "duckdb 패키지가 설치되어 있지 않습니다. path, search, offset은 그대로 쓸 수 있습니다.",
    ),
}
