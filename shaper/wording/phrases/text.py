"""What is said of a text that is cut or searched, of a page, and of an image."""

LINES = {
    "text_cut": (
        "[Cut here: {chars} characters, in lines {first} to {last} of {lines}.]",
        "[여기서 생략: 전체 {lines}줄 중 {first}~{last}번째 줄의 {chars}자]",
    ),
    "outline": ("[Outline of all the text: lines (characters) title]", "[본문 전체의 목차: 줄 번호 (글자 수) 제목]"),
    "error_kinds": (
        "[Lines that look like errors or warnings, {shown} of {kinds} kinds; the first of each, and its count:]",
        "[오류나 경고로 보이는 줄 {kinds}종 중 {shown}종. 종류별 첫 줄과 나온 횟수:]",
    ),
    "text_end": ("[The text ends:]", "[본문의 끝부분:]"),
    "lines_at": ("[Lines {first}-{last}{under}]", "[본문 {first}~{last}번째 줄{under}]"),
    "line_at": ("[Line {first}{under}]", "[본문 {first}번째 줄{under}]"),
    "matching_blocks": (
        "Blocks that match want best: {count} of {blocks}, by {words}. Showing {shown}, from {lines} lines of text.",
        "want에 가장 잘 맞는 블록: {blocks}개 중 {count}개({words}). 전체 {lines}줄에서 블록 {shown}개를 표시했습니다.",
    ),
    "other_matches": (
        "[Matching blocks not shown, {shown} of {count}: lines (characters) title]",
        "[일치하지만 표시하지 않은 블록 {count}개 중 {shown}개: 줄 번호 (글자 수) 제목]",
    ),
    "no_block_matches": ("No block of the text matches want.", "본문에는 want에 맞는 블록이 없습니다."),
    "searched_blocks": (
        "The search matched {count} of {blocks} blocks, in {lines} lines of text.",
        "검색어와 일치하는 블록: {blocks}개 중 {count}개(전체 {lines}줄).",
    ),
    "read_text": (
        'Read on with {call}. In place of offset, search="words" gets whole blocks, and sql reads t(line, text).',
        '이어 읽기: {call}. offset 대신 search="검색어"로 블록을 찾거나 sql로 t(line, text)를 조회할 수 있습니다.',
    ),
    "search_text": (
        "Find other blocks with {call}, or give offset, the lines to skip, in place of search.",
        "다른 블록 찾기: {call}. 차례로 읽으려면 search 대신 offset에 건너뛸 줄 수를 넣으세요.",
    ),
    "read_from_html": ("Read from HTML. Not shown: {parts}.", "HTML에서 읽은 내용입니다. 표시하지 않은 부분: {parts}."),
    "html_broken_off": ("The HTML breaks off inside an element.", "HTML이 요소 중간에서 끊겨 있습니다."),
    "html_held": ("The HTML itself is held: {call}", "HTML 원문 읽기: {call}"),
}

PARTS = {
    "error_line": ("line {line}, {times}x: {text}", "{line}번째 줄, {times}회: {text}"),
    "frame": ("line {line}: {text}", "{line}번째 줄: {text}"),
    "under": (", under {headings}", ", 위치: {headings}"),
    "other_blocks": (
        "and {count} more blocks within {first}-{last}",
        "{first}~{last}번째 줄에 블록 {count}개가 더 있습니다.",
    ),
    "weaker_blocks": (
        "Weaker matches shown: {shown} of {count}.",
        "일부만 맞는 블록은 {count}개 중 {shown}개를 표시합니다.",
    ),
    "other_lines": ("[The lines below match less, or not at all.]", "[아래 줄은 일부만 맞거나 맞지 않습니다.]"),
    "nearest_blocks": (
        "These {count} are the nearest, by {words}.",
        "대신 가장 가까운 블록 {count}개를 찾았습니다({words}).",
    ),
    "text_below": ("(the text below)", "(아래 본문)"),
    "image": ("[base64 data, not shown: {type}, {count} chars]", "[base64 데이터 생략: {type}, {count}자]"),
    "html_markup": ("its markup", "태그"),
    "html_script": ("scripts ({count} chars)", "스크립트 {count}자"),
    "html_style": ("styles ({count} chars)", "스타일 {count}자"),
    "html_template": ("templates ({count} chars)", "템플릿 {count}자"),
    "html_base64": ("base64 data ({count} chars)", "base64 데이터 {count}자"),
    "html_has_no_words": ("The page has no words outside its scripts.", "페이지에 스크립트만 있고 본문은 없습니다."),
}
