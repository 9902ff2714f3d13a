"""Everything that shaper says to a model, in English and Korean.

In Korean a sentence ends in -니다 and an instruction in -세요, and a label or a failure's name is a noun phrase. A
placeholder is followed by a noun ("{name} 인자는") or by a particle that has one form, since its last sound is unknown.
"""

LANGUAGES = ("en", "ko")

# These start a line, so data that reads like one of them is marked as data.
LINES = {
    "of_total": ("Showing {shown} of {total}.", "전체 {total}건 중 {shown}건을 표시했습니다."),
    "of_received": ("Showing {shown} of {received} received.", "받은 {received}건 중 {shown}건을 표시했습니다."),
    "of_at_least": ("Showing {shown} of at least {received}.", "최소 {received}건 중 {shown}건을 표시했습니다."),
    "of_matching": ("Showing {shown} of {matched} matching.", "조건에 맞는 {matched}건 중 {shown}건을 표시했습니다."),
    "of_unknown": ("Showing {shown} rows.", "이번에 {shown}건을 표시했습니다."),
    "one_of_unknown": ("Showing 1 row.", "이번에 1건을 표시했습니다."),
    "empty": ("No results.", "결과가 없습니다."),
    "empty_for": ("No results for {args}.", "결과가 없습니다({args})."),
    "empty_page": ("No rows on this page.", "이 페이지에는 행이 없습니다."),
    "no_rows": ("No rows came back.", "받은 행이 없습니다."),
    "source_says": ("The source says: “{said}”.", "응답 메시지: “{said}”."),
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
    "table_cut": ("Table {name} ({shown} of {rows} received):", "테이블 {name} (받은 {rows}건 중 {shown}건):"),
    "in_all_rows": ("In all {count} rows: {values}", "{count}건 모두 같은 값: {values}"),
    "null_in_all": ("Null in every row: {names}.", "모든 행에서 null인 필드: {names}."),
    "equal_in_all": ("Equal in every row: {pairs}.", "모든 행에서 값이 같은 필드: {pairs}."),
    "standing_out": ("Also shown, as they stand out: {rows}.", "값이 특이해 추가로 표시한 행: {rows}."),
    "in_brief": ("Further rows, in brief:", "그 밖의 행(일부 열만 표시):"),
    "overview": ("Over all {count} rows received: {parts}", "받은 {count}건 전체의 분포: {parts}"),
    "inside": ("Fields are from inside: {names}.", "필드의 상위 키: {names}."),
    "left_out": ("Fields not shown: {names}.", "표시하지 않은 필드: {names}."),
    "keys_not_shown": ("Keys not shown: {names}.", "표시하지 않은 키: {names}."),
    "not_shown": ("Also in the response, not shown: {names}.", "응답에 있지만 표시하지 않은 항목: {names}."),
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
    "total_row": ("The file's own total row is left out.", "파일에 있던 합계 행은 제외했습니다."),
    "masked": (
        "Credentials are masked as ***. That is not their value: never write it back.",
        "인증 정보는 ***로 가렸습니다. 실제 값이 아니므로 그대로 입력하거나 저장하지 마세요.",
    ),
    "columns_cut": ("Fields cut to fit: {count}.", "길이 제한으로 생략한 필드: {count}개."),
    "read_whole": ("Read what was cut: {call}", "잘린 내용 읽기: {call}"),
    "read_text": (
        'Read on with {call}, or find lines with search="words" in place of offset.',
        '이어 읽기: {call}. 줄을 찾으려면 offset 대신 search="검색어"를 넣으세요.',
    ),
    "text_cut": (
        "[Cut here: {chars} characters, in lines {first} to {last} of {lines}.]",
        "[여기서 생략: 전체 {lines}줄 중 {first}~{last}번째 줄의 {chars}자]",
    ),
    "error_kinds": (
        "[Lines that look like errors or warnings, {shown} of {kinds} kinds; the first of each, and its count:]",
        "[오류나 경고로 보이는 줄 {kinds}종 중 {shown}종. 종류별 첫 줄과 나온 횟수:]",
    ),
    "text_end": ("[The text ends:]", "[본문의 끝부분:]"),
    "words_withheld": (
        "Some of the source's words around the data are not shown.",
        "데이터 앞뒤에 있던 문구 중 일부는 표시하지 않았습니다.",
    ),
    "partial": ("Partial result: {why}", "일부만 받은 결과: {why}"),
    "done": ("Done: the write succeeded. Do not repeat it.", "완료: 요청이 처리되었습니다. 다시 보내지 마세요."),
    "sent": (
        "Sent, but not confirmed. Judge by the reply whether it took effect, and check before repeating it.",
        "요청은 보냈지만 처리 여부는 확인되지 않았습니다. 응답을 보고 판단하고, 다시 보내기 전에 꼭 확인하세요.",
    ),
    "write_accepted": (
        "Accepted, but not finished. Do not repeat it; check its outcome later.",
        "접수되었지만 아직 처리 중입니다. 다시 보내지 말고 나중에 결과를 확인하세요.",
    ),
    "accepted": (
        "Accepted, but not finished: this is not yet the result.",
        "접수되었지만 아직 처리 중입니다. 아래 내용은 최종 결과가 아닙니다.",
    ),
    "already_sent": (
        "It was already sent with this code, and was not sent again. Do not repeat it; if in doubt, check its outcome.",
        "이 코드로 이미 보낸 요청이어서 다시 보내지 않았습니다. 반복하지 말고, 필요하면 처리 결과를 확인하세요.",
    ),
    "partly_done": (
        "Partly done: the source reported errors. Check what was written before repeating any of it.",
        "일부만 처리됨: 응답에 오류가 있습니다. 다시 보내기 전에 어디까지 처리되었는지 확인하세요.",
    ),
    "searched": (
        "The search matched {count} of the {received} rows received.",
        "받은 {received}건 중 {count}건이 검색어와 일치합니다.",
    ),
    "searched_lines": (
        "The search matched {count} of {lines} lines.",
        "전체 {lines}줄 중 {count}줄이 검색어와 일치합니다.",
    ),
    "matched_elsewhere": ("Matches outside the rows: {places}", "행 이외의 일치 위치: {places}"),
    "which_table": (
        "In sql, t is {name}; other tables go by their quoted names.",
        "sql에서 t는 {name} 표이며, 다른 표는 이름을 큰따옴표로 감싸 씁니다.",
    ),
    # Where these said "table t", a small model wrote `from table t`.
    "held_rows": (
        'To find, count or rank rows, do not page: give that handle and sql alone. "from t" reads all {count} rows.',
        "검색·집계·순위는 페이지를 넘기지 말고 이 핸들과 sql만 넣어 조회하세요. 테이블 t에 {count}건이 모두 있습니다.",
    ),
    "held_part": (
        'To find a row among the {count} held, give that handle and sql alone. "from t" reads only those.',
        "보관된 {count}건에서 찾으려면 이 핸들과 sql만 넣어 조회하세요. 테이블 t에는 이 행들만 있습니다.",
    ),
    "held": ("Held for queries: {call}", "보관된 결과 조회: {call}"),
    "extra_fields": ("Also held: {names}. Read with {call}", "함께 보관된 필드: {names}. 읽는 방법: {call}"),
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
        "Column {name} is text, because of the value {value}: it is ordered as text, and try_cast gives null for all"
        " but plain numbers or ISO dates.",
        "문자열로 처리한 열: {name}. {value} 값이 있기 때문입니다. 문자열 순으로 정렬되며, try_cast는 단순한 숫자와"
        " ISO 날짜만 변환하고 나머지는 null로 만듭니다.",
    ),
    "taken_for_null": ("Taken for null in {name}: {values}.", "빈 값으로 처리한 값({name}): {values}."),
    "units_overlooked": (
        "The table has several values of {name} ({unit}). If the sum is in these, filter or group by that column.",
        "{name} 열에 여러 값이 있습니다({unit}). 이 단위로 된 값을 더했다면 이 열로 필터링하거나 그룹화하세요.",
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
    "columns_of": ("Columns of {table}:", "열 목록({table}):"),
    "other_tables": ("Other tables:", "다른 테이블:"),
    "unreadable_reply": ("Its reply could not be shown: {why}", "응답은 표시하지 못했습니다: {why}"),
    "failed": ("Failed: {what}.", "실패: {what}."),
    "in_doubt": ("Outcome unknown: {what}.", "처리 여부 불명: {what}."),
    "why": ("Why: {why}", "원인: {why}"),
    "details": ("Details: {details}", "상세: {details}"),
    "matches": ("Near matches: {matches}", "비슷한 값: {matches}"),
    "next": ("Next: {step}", "다음 조치: {step}"),
    "retry": ("Retry: {answer}.", "재시도: {answer}."),
    "repeated": (
        "This has failed {count} times in a row for the same reason. Change approach or ask the user.",
        "같은 이유로 {count}번 연속 실패했습니다. 방법을 바꾸거나 사용자에게 물어보세요.",
    ),
    "preview": ("Not sent yet. This would send: {request}", "아직 보내지 않았습니다. 보낼 내용: {request}"),
    "confirm": (
        'To send it, call again with the same arguments and confirm="{code}" within {minutes} minutes.',
        '보내려면 {minutes}분 안에 같은 인자에 confirm="{code}" 인자를 추가해 다시 호출하세요.',
    ),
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
    "ends_early": (
        "The source gives no more after {reached} of its {total}, so rows may be missing.",
        "전체 {total}건 중 {reached}건까지만 조회되어 빠진 행이 있을 수 있습니다.",
    ),
    "pages_repeat": (
        "The source sends the same rows again for another page, so it is not certain that there are no others.",
        "다른 페이지를 요청해도 같은 행이 와서, 행이 더 있는지는 확실하지 않습니다.",
    ),
    "next_unknown": (
        "It is not certain whether there are more rows. The next page: {why}",
        "행이 더 있는지는 확실하지 않습니다. 다음 페이지: {why}",
    ),
    "no_cursor": (
        "The page is full and has no {path}, so it is not certain that there are no more rows.",
        "페이지가 가득 찼는데 {path} 값이 없어, 행이 더 있는지는 확실하지 않습니다.",
    ),
    "overlap": (
        "Rows that an earlier page had too are left out: {count}.",
        "앞 페이지와 겹치는 {count}건은 제외했습니다.",
    ),
    "all_pages": ("To query all pages at once: {call}.", "모든 페이지를 한 번에 조회하려면: {call}."),
    "all_pages_argument": (
        "Fetch every page as one result, to query with SQL.",
        "모든 페이지를 받아 하나의 결과로 보관합니다. SQL로 조회할 때 쓰세요.",
    ),
    "pages_stopped": (
        "Not all pages: only {pages} fetched, with {rows} rows. {why}",
        "전체가 아닙니다. {pages}개 페이지({rows}건)까지만 받았습니다. {why}",
    ),
    "page_limit": ("One call fetches no more.", "한 번에 받을 수 있는 한도에 도달했습니다."),
    "no_way_on": ("The source gave no cursor for the next.", "응답에 다음 페이지의 커서가 없습니다."),
    "time_limit": ("The time for one call ran out.", "호출 제한 시간을 넘었습니다."),
    "rate_limit_wait": (
        "The rate limit allows no more for {seconds} s.",
        "호출 한도 때문에 {seconds}초 뒤에야 더 받을 수 있습니다.",
    ),
    "page_failed": ("The next page failed: {why}", "다음 페이지를 받지 못했습니다: {why}"),
    "later_pages": ("Later pages: {call}.", "이후 페이지: {call}."),
    "page_zero": (
        "Rows may be missing: the source answers page 0 with other rows. The profile may need paging.first = 0.",
        "0페이지에도 데이터가 있어 빠진 행이 있을 수 있습니다. 프로필에 paging.first = 0이 필요한지 확인하세요.",
    ),
    "pages_from": (
        "The pages before the given position are not included.",
        "지정한 위치 이전의 페이지는 포함되지 않았습니다.",
    ),
    "pages_shifted": (
        "The source's total changed between pages, so rows may be missing.",
        "페이지를 받는 동안 전체 건수가 바뀌어 빠진 행이 있을 수 있습니다.",
    ),
    "check_its_words": (
        "Check what that means before concluding that there are none.",
        "결과가 없다고 단정하기 전에 이 메시지의 의미를 확인하세요.",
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
    "error_line": ("line {line}, {times}x: {text}", "{line}번째 줄, {times}회: {text}"),
    "more_items": ("…[+{count} items]", "…[+{count}개]"),
    "rows": ("{count} rows", "{count}건"),
    "one_row": ("1 row", "1건"),
    "fields": ("{count} fields", "필드 {count}개"),
    "chars": ("{count} chars", "{count}자"),
    "other_values": ("{count} other values", "그 밖의 값 {count}종"),
    "no_value": ("blank ×{count}", "값 없음 ×{count}"),
    "range": ("{low} to {high}", "{low} ~ {high}"),
    "sum": ("sum {total}", "합계 {total}"),
    "the_rest": ("{name} (the rest)", "{name} (나머지)"),
    "below": ("(the cursor below)", "(아래 커서)"),
    "and_more": ("and {count} more", "외 {count}개"),
    "incomplete": ("the source says that it did not finish.", "처리가 끝나지 않았다는 응답을 받았습니다."),
    "retry_later": ("yes, later", "잠시 후 가능"),
    "retry_wait": ("yes, after {seconds} s", "{seconds}초 후 가능"),
    "retry_fix": ("only with corrected arguments", "인자를 고친 뒤에만 가능"),
    "retry_never": ("no", "하지 마세요"),
    "retry_unknown": ("not before checking", "확인하기 전에는 하지 마세요"),
    "step_later": ("Wait, then make the same call.", "잠시 기다렸다가 같은 인자로 다시 호출하세요."),
    "step_fix": ("Correct the arguments and call again.", "인자를 고쳐 다시 호출하세요."),
    "step_never": ("Tell the user, or use another tool.", "사용자에게 알리거나 다른 도구를 쓰세요."),
    "step_unknown": (
        "The write may have gone through. Check whether it did before repeating it.",
        "요청이 이미 처리되었을 수 있습니다. 다시 보내기 전에 처리 여부를 확인하세요.",
    ),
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
    "same_value": ("<as before>", "<앞과 같은 값>"),
    "earlier_tool": ("the tool that gave it", "핸들을 발급한 도구"),
    "paging_argument": ("Only as a result says.", "결과에 안내된 값만 넣으세요."),
    "confirm_argument": ("The preview's code.", "미리보기에 나온 코드."),
    "step_preview": (
        "Unless an earlier call sent it, call without confirm to get a new preview.",
        "앞서 보낸 적이 없다면 confirm 없이 호출해 미리보기를 다시 받으세요.",
    ),
    # What failed, by the failure's reason.
    "rate_limit": ("rate limit reached", "호출 한도 초과"),
    "quota": ("the quota is used up", "사용 한도 소진"),
    "pending": ("the source accepted the call but has no result yet", "접수되었지만 아직 결과 없음"),
    "unconfirmed": ("the reply does not confirm the write", "응답만으로는 확인 불가"),
    "tls": ("no secure connection could be made", "보안 연결 실패"),
    "unavailable": ("the service had an error", "서비스 오류"),
    "timeout": ("the call timed out", "응답 시간 초과"),
    "connection": ("the connection failed", "연결 실패"),
    "bad_arguments": ("the arguments were not accepted", "잘못된 인자"),
    "not_found": ("the source does not know what was named", "대상을 찾을 수 없음"),
    "credentials": ("the credentials were not accepted", "인증 실패"),
    "forbidden": ("permission denied", "권한 없음"),
    "rejected": ("the source reported an error", "오류 응답"),
    "undecodable": ("the response could not be read", "응답을 읽을 수 없음"),
    "changed_shape": ("the response is not laid out as expected", "응답 구조가 예상과 다름"),
    "invalid": ("the response broke a rule and was withheld", "응답이 검증 규칙에 맞지 않아 표시하지 않음"),
    "incomparable": ("the profile compares values that cannot be compared", "프로필에 비교할 수 없는 값이 쓰임"),
    "tool_error": ("the tool could not finish", "도구 실행 오류"),
    "expired": ("the held result is gone", "보관된 결과 없음 또는 만료"),
    "not_sent": ("nothing was sent", "요청을 보내지 않음"),
    # Why, where shaper itself found the fault.
    "as_sent": ("{text}", "{text}"),
    "too_nested": ("The query or the data is nested too deeply.", "쿼리나 데이터가 너무 깊게 중첩되어 있습니다."),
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
    "no_tool": ("no tool named {name!r}{hint}", "{name!r} 도구는 없습니다{hint}"),
    "unknown_task": (
        "shaper did not see this task start, so it cannot tell which profile applies to its result. Repeat the call"
        " only if it is safe to run twice.",
        "이 작업의 시작 기록이 없어 결과에 적용할 프로필을 알 수 없습니다. 두 번 실행해도 안전한 경우에만 다시"
        " 호출하세요.",
    ),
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
    "empty_body": ("The body is empty.", "본문이 비어 있습니다."),
    "items_refused": ("{count} of the {received} items failed.", "{received}건 중 {count}건이 실패했습니다."),
    "no_values": ("It has no value in any expected field.", "예상한 필드에 값이 하나도 없습니다."),
    "other_page_size": (
        "The source's pages are not of this size. Leave per_page out, and start from the first page.",
        "실제 페이지 크기가 이 값과 다릅니다. per_page 없이 첫 페이지부터 호출하세요.",
    ),
    "html_page": ("An HTML page came instead of data. {title}", "데이터 대신 HTML 페이지를 받았습니다. {title}"),
    "broken": ("Not valid {kind}: {cause}.", "올바른 {kind} 형식이 아닙니다: {cause}."),
    "syntax_at": ("{fault} at line {line}, column {column}", "{line}번째 줄 {column}번째 글자에서 구문 오류"),
    "on_line": ("line {line}", "{line}번째 줄"),
    "number_out_of_range": ("a number is out of range", "범위를 벗어난 숫자"),
    "lone_surrogate": ("a character is not valid Unicode", "유니코드가 아닌 문자"),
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
    "no_path": ("Nothing at {path}. Keys there: {keys}.", "{path} 경로가 없습니다. 해당 위치의 키: {keys}."),
    "no_fields": (
        "No row has any of {names}. Keys there: {keys}.",
        "어느 행에도 {names} 필드가 없습니다. 행에 있는 키: {keys}.",
    ),
    "not_rows": ("{path} holds no records.", "{path}에 레코드가 없습니다."),
    "ragged": (
        "{path} names {names} columns, but a row has {cells}.",
        "{path}의 열은 {names}개인데 값이 {cells}개인 행이 있습니다.",
    ),
    "in_row": ("{place} (row {row})", "{place} ({row}번째 행)"),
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
    "rule": ("Rule: {rule}.", "규칙: {rule}."),
    "rule_row": ("Row {row}, rule: {rule}.", "{row}번째 행, 규칙: {rule}."),
    "rule_present": ("{path} must have a value", "{path} 값이 있어야 합니다"),
    "rule_sum": ("the sum of {path} must equal {other}", "{path} 합계는 {other} 값과 같아야 합니다"),
    "rule_not_before": ("{path} must not be before {other}", "{path} 값은 {other} 값보다 앞설 수 없습니다"),
    "argument_missing": ("{name} is required and takes {takes}", "{name} 인자는 필수입니다. 허용 값: {takes}"),
    "argument_wrong": ("{name} takes {takes}", "{name} 인자의 허용 값: {takes}"),
    "argument_unknown": ("{name} is not a parameter; use {known}", "{name} 인자는 없습니다. 쓸 수 있는 인자: {known}"),
    "argument_goes_with": (
        "{name} is required when {other} is given",
        "{other} 인자를 넣을 때는 {name} 인자도 필요합니다",
    ),
    "type_string": ("string", "문자열"),
    "type_integer": ("integer", "정수"),
    "type_number": ("number", "숫자"),
    "type_boolean": ("boolean", "true 또는 false"),
    "type_date": ("date", "날짜"),
    "type_array": ("array", "배열"),
    "type_object": ("object", "객체"),
    "type_any": ("any", "임의의 값"),
    "at_least": (">= {bound}", "{bound} 이상"),
    "at_most": ("<= {bound}", "{bound} 이하"),
    "takes_within": ("{kind} {bounds}", "{kind}({bounds})"),
    "integer_from": ("integer >= {least}", "{least} 이상의 정수"),
    "integer_below": ("integer < {limit}", "{limit} 미만의 정수"),
    "last_cursor": ("the value from the last result, unchanged", "직전 결과에 나온 값 그대로"),
    "takes_array": ("array of {items}", "{items} 배열"),
    "takes_without": ("{kind} without {text}", "{text} 문자가 없는 {kind}"),
    "takes_charset": (
        "{name} takes text in {charset}",
        "{name} 인자에는 {charset} 인코딩으로 표현되는 문자만 쓸 수 있습니다",
    ),
    "takes_a_name": (
        "{name} takes a name that is not empty and has no . or .. part",
        "{name} 인자는 비워 둘 수 없고, . 또는 .. 경로를 포함할 수 없습니다",
    ),
    "takes_one_line": ("{name} takes one line of ASCII text", "{name} 인자에는 ASCII 문자로 된 한 줄만 쓸 수 있습니다"),
    "takes_no_controls": ("{name} takes text without control characters", "{name} 인자에는 제어 문자를 쓸 수 없습니다"),
    "takes_xml_names": ("{name} takes keys that are XML names", "{name} 인자의 키는 올바른 XML 이름이어야 합니다"),
    "takes_no_backslash": (
        "{name} takes text with no backslash at its end or before a quote",
        "{name} 인자의 맨 끝이나 따옴표 앞에는 백슬래시를 쓸 수 없습니다",
    ),
    "sign_in_failed": (
        "Could not sign in, so the request was not sent. {why}",
        "로그인하지 못해 요청을 보내지 않았습니다. {why}",
    ),
    "no_token": (
        "The reply gave no session ({place}). Its keys: {keys}.",
        "응답에 세션 정보({place})가 없습니다. 응답에 있는 키: {keys}.",
    ),
    "lapsed": ("The sign-in had lapsed, so the source refused the write.", "로그인이 만료되어 요청이 거부되었습니다."),
    "step_lapsed": (
        "Call again, without any old confirm code. The tool will sign in anew.",
        "이전 confirm 코드는 빼고 다시 호출하세요. 로그인은 도구가 다시 합니다.",
    ),
    "tls_unreadable": ("The file of {key} cannot be read: {cause}.", "{key} 파일을 읽을 수 없습니다({code})."),
    "tls_not_pem": (
        "{key} cannot be used ({cause}). It takes PEM files; a key must match its certificate, and have tls.password"
        " if it is encrypted.",
        "{key} 파일을 쓸 수 없습니다({cause}). PEM 형식이어야 하고, 키는 인증서와 짝이 맞아야 하며, 암호화된 키에는"
        " tls.password 설정이 필요합니다.",
    ),
    "unset_variable": ("The environment variable {name} is not set.", "{name} 환경 변수가 설정되지 않았습니다."),
    "bad_confirmation": (
        "The confirmation is unknown, expired or for other arguments.",
        "확인 코드가 잘못되었거나, 만료되었거나, 다른 인자로 발급된 코드입니다.",
    ),
    "store_down": ("The store of confirmations did not answer.", "확인 코드 저장소가 응답하지 않았습니다."),
    "declined": ("The write was not approved.", "요청이 승인되지 않았습니다."),
    "redirected": (
        "The source answered with a redirect to {path}, which is not safe to follow.",
        "{path} 경로로 리디렉션되었지만 안전하지 않아 따라가지 않았습니다.",
    ),
    # The description that a model routes by.
    "deprecated": ("Deprecated.", "지원 중단 예정."),
    "by_default": ("Default: {value}", "기본값: {value}"),
    "such_as": ("Such as {values}", "예: {values}"),
    "one_group": ("Give the keys of just one of: {groups}", "다음 중 한 그룹의 키만 넣으세요: {groups}"),
    "as_json": ("JSON text.", "JSON 문자열."),
    "as_pairs": ("Items as {form} Keys: {keys}", "항목 형식: {form} 키: {keys}"),
    "use_when": ("Use when: {text}", "사용 시점: {text}"),
    "not_for": ("Not for {case}: use {tool}.", "{case}에는 이 도구 대신 {tool} 도구를 쓰세요."),
    "previews": (
        "Changes data; without `confirm`, only previews.",
        "데이터를 변경합니다. `confirm` 없이 호출하면 미리보기만 합니다.",
    ),
}
