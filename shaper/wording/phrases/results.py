"""What is said around a table: its counts, what is left out, and how to get it."""

LINES = {
    "of_total": ("Showing {shown} of {total}.", "전체 {total}건 중 {shown}건을 표시했습니다."),
    "of_received": (
        "Showing {shown} of the {received} rows received.",
        "받은 {received}건 중 {shown}건을 표시했습니다.",
    ),
    "of_at_least": ("Showing {shown} of at least {received}.", "최소 {received}건 중 {shown}건을 표시했습니다."),
    "of_matching": ("Showing {shown} of {matched} matching.", "조건에 맞는 {matched}건 중 {shown}건을 표시했습니다."),
    "of_unknown": ("Showing {shown} rows.", "이번에 {shown}건을 표시했습니다."),
    "one_of_unknown": ("Showing 1 row.", "이번에 1건을 표시했습니다."),
    "empty": ("No results.", "결과가 없습니다."),
    "empty_for": ("No results for {args}.", "결과가 없습니다({args})."),
    "empty_page": ("No rows on this page.", "이 페이지에는 행이 없습니다."),
    "filtered": (
        "A filter removed {removed} of the {received} rows received.",
        "받은 {received}건 중 조건에 맞지 않는 {removed}건은 제외했습니다.",
    ),
    "sorted_page": ("Sorted within the {received} rows received only.", "받은 {received}건 안에서만 정렬했습니다."),
    "summary": ("Summary of all {count} rows received: {parts}", "요약(받은 {count}건 전체): {parts}"),
    "summary_page": (
        "Summary of {count} rows received only, not of all: {parts}",
        "요약(전체가 아니라 받은 {count}건만): {parts}",
    ),
    "summary_matching": (
        "Summary of the {count} matching of {received} rows received: {parts}",
        "요약(받은 {received}건 중 조건에 맞는 {count}건): {parts}",
    ),
    "summary_matching_page": (
        "Summary of the {count} matching of {received} rows received only, not of all: {parts}",
        "요약(전체가 아니라 받은 {received}건 중 조건에 맞는 {count}건만): {parts}",
    ),
    "folded": ("In every row shown: {values}", "표시한 행의 공통 값: {values}"),
    "missing": ("Not in the response: {names}.", "응답에 없는 필드: {names}."),
    "table": ("Table {name} ({rows}):", "테이블 {name} ({rows}건):"),
    "table_cut": ("Table {name} ({rows} rows, {shown} shown):", "테이블 {name} ({rows}건 중 {shown}건 표시):"),
    "in_all_rows": ("In all {count} rows: {values}", "{count}건 모두 같은 값: {values}"),
    "null_in_all": ("Null in every row: {names}.", "모든 행에서 null인 필드: {names}."),
    "equal_in_all": ("Equal in every row: {pairs}.", "모든 행에서 값이 같은 필드: {pairs}."),
    "standing_out": ("Also shown, as they stand out: {rows}.", "값이 특이해 추가로 표시한 행: {rows}."),
    "matching_all": (
        "Matches for want come first: {count} of {rows} rows, each with {words}.",
        "want에 맞는 행을 먼저 표시했습니다. {rows}건 중 {count}건에 다음 검색어가 모두 있습니다: {words}.",
    ),
    "matching_some": (
        "Matches for want come first: {count} of {rows} rows, each with some of {words}.",
        "want에 맞는 행을 먼저 표시했습니다. {rows}건 중 {count}건에 다음 검색어 중 일부가 있습니다: {words}.",
    ),
    "names_match": (
        "The fields that want names come first. No row has any other word of it.",
        "want에 적은 필드를 먼저 표시했습니다. 그 밖의 검색어와 일치하는 행은 없습니다.",
    ),
    "no_match": ("No row has a value that matches want.", "want에 맞는 값이 있는 행은 없습니다."),
    "overview": ("Over all {count} rows received: {parts}", "받은 {count}건 전체의 분포: {parts}"),
    "inside": ("Keys that only wrap, left out of the names: {names}.", "필드 이름에서 생략한 래퍼 키: {names}."),
    "left_out": ("Fields not shown: {names}.", "표시하지 않은 필드: {names}."),
    "keys_not_shown": ("Keys not shown: {names}.", "표시하지 않은 키: {names}."),
    "not_shown": ("Also in the response, not shown: {names}.", "응답에 있지만 표시하지 않은 항목: {names}."),
    "masked": (
        "Credentials are masked as ***. That is not their value: never write it back.",
        "인증 정보는 ***로 가렸습니다. 실제 값이 아니므로 그대로 입력하거나 저장하지 마세요.",
    ),
    "personal": (
        "Personal data is masked, as in phone#…; equal numbers mean equal values. A mask is not the value: "
        "never write it back, or match text in it.",
        "개인정보는 phone#… 형식으로 가렸습니다. # 뒤의 숫자가 같으면 같은 값입니다. 실제 값이 아니므로 그대로 "
        "입력하거나 부분 검색에 쓰지 마세요.",
    ),
    "denied": ("Withheld by policy: {names}.", "정책에 따라 제공하지 않는 필드: {names}."),
    "columns_cut": ("Fields cut to fit: {count}.", "길이 제한으로 생략한 필드: {count}개."),
    "read_whole": ("Read what was cut: {call}", "잘린 내용 읽기: {call}"),
    "held": ("Held for queries: {call}", "보관된 결과 조회: {call}"),
    "extra_fields": ("Also held: {names}. Read with {call}", "함께 보관된 필드: {names}. 읽는 방법: {call}"),
}

PARTS = {
    "has_more": ("The source has more.", "결과가 더 있습니다."),
    "source_total": ("The source has {total} in all.", "전체 결과는 {total}건입니다."),
    "remaining": ("{remaining} remain.", "{remaining}건 남았습니다."),
    "last_page": ("This is the last page.", "마지막 페이지입니다."),
    "last_offered": ("This is the last page that the source offers.", "조회할 수 있는 마지막 페이지입니다."),
    "outruns_total": (
        "The source offers more, though its own total is reached.",
        "응답에 적힌 전체 건수만큼 받았는데도 다음 페이지가 있습니다.",
    ),
    "narrow": ("Narrow the search to see others.", "나머지를 보려면 검색 조건을 좁히세요."),
    "cursor": ("Next cursor: {next}", "다음 커서: {next}"),
    "call": ("For more, call {call}", "더 보려면 다음을 호출하세요: {call}"),
    "try_args": ("Check the spelling or try broader terms.", "입력값을 확인하거나 조건을 넓혀 보세요."),
    "try_other": (
        "The call succeeded; try other or broader terms.",
        "호출은 성공했습니다. 조건을 바꾸거나 넓혀 보세요.",
    ),
    "more_chars": ("…[+{count} chars]", "…[+{count}자]"),
    "more_items": ("…[+{count} items]", "…[+{count}개]"),
    "rows": ("{count} rows", "{count}건"),
    "one_row": ("1 row", "1건"),
    "fields": ("{count} fields", "필드 {count}개"),
    "chars": ("{count} chars", "{count}자"),
    "other_values": ("{count} other values", "그 밖의 값 {count}종"),
    "no_value": ("blank ×{count}", "값 없음 ×{count}"),
    "range": ("{low} to {high}", "{low} ~ {high}"),
    "matching_in_part": ("Weaker matches: {count}.", "일부만 맞는 행은 {count}건입니다."),
    # Where these said "table t", a small model wrote `from table t`.
    "held_rows": (
        'To find, count or rank, give sql in place of offset: "from t" reads all {count}.',
        "검색·집계·순위에는 offset 대신 sql을 넣으세요. from t로 {count}건을 모두 조회합니다.",
    ),
    "held_part": (
        'To find a row, give sql in place of offset: "from t" reads only these {count}.',
        "행을 찾으려면 offset 대신 sql을 넣으세요. from t로는 받은 {count}건만 조회합니다.",
    ),
    "as_in": ("as in {name}", "{name} 필드와 같음"),
    "as_argument": ("[same as the argument {name}]", "[{name} 인자와 같음]"),
    "earlier_chars": ("[{count} chars]…", "[앞 {count}자]…"),
    "earlier_items": ("[{count} items]…", "[앞 {count}개]…"),
    "below": ("(the cursor below)", "(아래 커서)"),
    "and_more": ("and {count} more", "외 {count}개"),
}
