"""What an API tool says: of its arguments, its paging and its sign-in."""

LINES = {
    "preview": ("Not sent yet. This would send: {request}", "아직 보내지 않았습니다. 보낼 내용: {request}"),
    "confirm": (
        'To send it, call again with the same arguments and confirm="{code}" within {minutes} minutes.',
        '보내려면 인자는 그대로 두고 confirm="{code}"만 더해 {minutes}분 안에 다시 호출하세요.',
    ),
    "sent_unmasked": (
        "Personal data is masked here, and will be sent as given.",
        "개인정보는 여기에서만 가렸으며, 입력한 값 그대로 보냅니다.",
    ),
    "location": ("The source gives its location as {url}", "응답에 적힌 리소스 주소: {url}"),
    "left_out_arguments": (
        "Left out, being null or empty: {names}.",
        "null이거나 비어 있어 보내지 않는 인자: {names}.",
    ),
    "unused_arguments": (
        "Left out, since the request has no place for it: {names}.",
        "요청에 쓰이지 않아 보내지 않는 인자: {names}.",
    ),
    "changed_arguments": ("Read as: {values}.", "바꿔서 보내는 인자: {values}."),
}

PARTS = {
    "clear_argument": ("Sets these to null.", "null로 설정할 인자."),
    "clear_hint": ("To send a null, name it in {clear}.", "null을 보내려면 {clear} 인자에 그 이름을 넣으세요."),
    "argument_cleared": (
        "{name} has a value and is also to be cleared; give only one",
        "{name} 인자는 값 지정과 비우기 중 하나만 할 수 있습니다",
    ),
    "other_keys": ("Other keys take: {takes}", "나머지 키의 허용 값: {takes}"),
    "takes_other_keys": ("{name} cannot have the key {key!r}", "{name} 인자에는 {key!r} 키를 쓸 수 없습니다"),
    "takes_items_without": ("{name} takes items without {text}", "{name} 인자의 항목에는 {text} 문자를 쓸 수 없습니다"),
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
        "페이지를 끝까지 받지 못하고 {pages}개({rows}건)에서 멈췄습니다. {why}",
    ),
    "page_limit": ("One call fetches no more.", "한 번에 받을 수 있는 한도에 도달했습니다."),
    "cursor_withheld": (
        "The way to the next page holds personal data, so it is withheld. Narrow the search.",
        "다음 페이지의 커서에 개인정보가 있어 제공하지 않습니다. 검색 조건을 좁히세요.",
    ),
    "mask_as_argument": (
        "{name} holds a mask, which is not the value; ask the user for it, or use the record's id",
        "{name} 인자에 가려진 값이 있습니다. 사용자에게 실제 값을 묻거나 레코드의 식별자를 쓰세요",
    ),
    "held_elsewhere": (
        "another server holds these rows, where the policy cannot be applied to a read or a query; call the tool "
        "again with narrower arguments, and with no SELECT in want",
        "다른 서버에 보관된 결과여서 정책을 적용해 조회할 수 없습니다. want에 SELECT를 쓰지 말고, 조건을 좁혀 도구를 "
        "다시 호출하세요",
    ),
    "masks_differ": (
        "these results were masked under different keys, so they cannot be joined; every worker needs the same "
        "SHAPER_MASK_KEY",
        "서로 다른 키로 가린 결과여서 함께 조회할 수 없습니다. 모든 워커의 SHAPER_MASK_KEY 값이 같아야 합니다",
    ),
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
    "rows_moved": (
        "Rows moved or changed while the pages were read, so rows may be missing.",
        "페이지를 받는 동안 행의 위치나 내용이 바뀌어 빠진 행이 있을 수 있습니다.",
    ),
    "pages_unchecked": (
        "The pages could not be read again to check that no row moved, so rows may be missing.",
        "페이지를 다시 받지 못해 행의 위치가 바뀌었는지 확인하지 못했습니다. 빠진 행이 있을 수 있습니다.",
    ),
    "repeats_kept": (
        "Rows that equal one of an earlier page, and may be the same row: {count}. They are kept.",
        "앞 페이지의 행과 내용이 같은 {count}건은 중복일 수 있지만 그대로 두었습니다.",
    ),
    "others_once": (
        "Records beside the rows that several pages had are given once; left out: {count}.",
        "여러 페이지에 함께 온 부가 항목은 한 번만 포함했습니다(중복 {count}건 제외).",
    ),
    "may_be_more": (
        "There may be more rows, since this tool takes {names}.",
        "이 도구는 {names} 인자로 범위를 정하므로 행이 더 있을 수 있습니다.",
    ),
    "sign_in_moved": ("The sign-in's URL redirects to {url}.", "로그인 주소가 다른 곳으로 리디렉션됩니다: {url}."),
    "is_a_file": ("The response is a file: {type}, {size} bytes.", "응답은 파일입니다({type}, {size}바이트)."),
    "same_value": ("<as before>", "<앞과 같은 값>"),
    "paging_argument": ("Only as a result says.", "결과에 안내된 값만 넣으세요."),
    "confirm_argument": ("The preview's code.", "미리보기에 나온 코드."),
    "step_preview": (
        "Unless an earlier call sent it, call without confirm to get a new preview.",
        "앞서 보낸 적이 없다면 confirm 없이 호출해 미리보기를 다시 받으세요.",
    ),
    "no_tool": ("no tool named {name!r}{hint}", "{name!r} 도구는 없습니다{hint}"),
    "unknown_task": (
        "shaper did not see this task start, so it cannot tell which profile applies to its result. Repeat the call"
        " only if it is safe to run twice.",
        "이 작업의 시작 기록이 없어 결과에 적용할 프로필을 알 수 없습니다. 두 번 실행해도 안전한 경우에만 다시"
        " 호출하세요.",
    ),
    "other_page_size": (
        "The source's pages are not of this size. Leave per_page out, and start from the first page.",
        "실제 페이지 크기가 이 값과 다릅니다. per_page 없이 첫 페이지부터 호출하세요.",
    ),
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
    "type_file": ("file: filename, and text or base64", "파일(filename과 함께 text 또는 base64)"),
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
    "lapsed": ("The sign-in had lapsed, so the source refused the write.", "로그인이 만료되어 요청이 거절되었습니다."),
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
    "no_caller": (
        "This tool needs to know who is calling, and nobody is signed in.",
        "이 도구에는 호출자 정보가 필요하지만 로그인한 사용자가 없습니다.",
    ),
    "no_caller_header": (
        "This tool needs the caller's own header {name}, and none came that may be passed on.",
        "이 도구에는 호출자 본인의 {name} 헤더가 필요하지만 전달할 수 있는 값이 없습니다.",
    ),
    "unfit_caller_value": (
        "The value of {name} has a character that cannot stand where this tool sends it.",
        "{name} 값에는 요청으로 보낼 수 없는 문자가 들어 있습니다.",
    ),
    "bad_confirmation": (
        "The confirmation is unknown, expired or for other arguments.",
        "확인 코드가 잘못되었거나, 만료되었거나, 다른 인자로 발급된 코드입니다.",
    ),
    "store_down": ("The store of confirmations did not answer.", "확인 코드 저장소가 응답하지 않았습니다."),
    "declined": ("The write was not approved.", "요청이 승인되지 않았습니다."),
    # The description that a model routes by.
    "deprecated": ("Deprecated.", "지원 중단 예정."),
    "by_default": ("Default: {value}", "기본값: {value}"),
    "such_as": ("Such as {values}", "예: {values}"),
    "one_group": ("Give the keys of just one of: {groups}", "다음 중 한 그룹의 키만 넣으세요: {groups}"),
    "other_fields": ("Any further fields.", "그 밖의 필드."),
    "use_when": ("Use when: {text}", "사용 시점: {text}"),
    "not_for": ("Not for {case}: use {tool}.", "{case}에는 이 도구 대신 {tool} 도구를 쓰세요."),
    "previews": (
        "Changes data; without `confirm`, only previews.",
        "데이터를 변경합니다. `confirm` 없이 호출하면 미리보기만 합니다.",
    ),
}
