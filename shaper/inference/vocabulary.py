"""What the names of keys tend to mean, across APIs. Names are compared in lower case, without separators."""

from shaper.values.names import names

COLLECTIONS = names(
    """items item results result data records record rows row entries entry value values hits docs documents
    nodes edges list content elements objects features resources members collection children embedded 목록"""
)
LONE_ROWS = names("item entry row record")
AGGREGATES = names("facets facet facetcounts aggregations aggs buckets counts")
# Lists that describe or accompany the rows.
ASIDES = AGGREGATES | names(
    """filters included includes links link errors warnings schema columns fields headers head meta metadata
    suggestions suggest debug sort tags labels categories refinements extensions"""
)
PAGING_HOLDERS = names(
    """meta metadata pagination paging page pages pageinfo pager info links responsemetadata searchmetadata
    searchinformation cursor cursors resultinfo pageable head header summary"""
)
# In order of trust. A count after filtering comes before the size of the whole collection.
TOTALS = (
    *("matchcount", "recordsfiltered", "totalmatching", "totalcount", "totalresults", "totalresultcount"),
    *("totalelements", "totalitems", "totalentries", "totalrecords", "totalrows", "totalhits", "totalsize"),
    *("totalcnt", "totcnt", "totalrecordcount", "listtotalcount", "numfound", "nbhits", "odatacount"),
    *("numbermatched", "recordstotal", "total", "전체건수", "총건수"),
)
MORE_FLAGS = names(
    """hasmore hasnext hasnextpage more moreresults hasmoreresults istruncated truncated moreavailable morerecords
    nextyn moreyn exceededtransferlimit"""
)
LAST_FLAGS = names("islast islastpage last isend")
CURSORS = (
    *("nextcursor", "nextpagetoken", "nexttoken", "nextpagecursor", "nextcontinuationtoken", "nextmarker"),
    *("continue", "lastevaluatedkey", "nextoffset", "after", "nextpage", "next", "nextlink", "odatanextlink"),
    *("nexturl", "nexturi", "nextpageurl", "nextpageuri", "nextpagelink", "nextrecordsurl", "nextresults"),
)
# These stand on the last page too, so they count only beside a flag.
FLAGGED_CURSORS = ("endcursor", "cursor")
CURSOR_WORDS = names("bookmark marker continuation cursor scroll")
PAGING = {*TOTALS[:-3], *MORE_FLAGS, *CURSORS, *names("page pageno perpage pagesize offset limit startat pageinfo")}
# A key with one of these words speaks of the response, not of its subject.
ENVELOPE_WORDS = CURSOR_WORDS | names(
    """ok success status code message msg kind object version api request took elapsed total count size limit
    offset page pages start max next prev previous self href url link links more cursor token expand etag context
    timestamp time datetime generated updated xmlns base type num rows results returned out meta metadata"""
)
WRAPPERS = names("node source attributes properties fields data metadata spec status content snippet info")

HEADER_WORDS = names("columns column cols header headers head fields names schema keys meta metadata manifest")
HEADER_QUALIFIERS = names("name field info list type types row data result set table def defs definitions")
OWN_LINKS = ("htmlurl", "weburl", "webviewlink", "permalink", "shorturl", "link", "url", "href", "uri")
SEARCH_ARGUMENTS = names("q query search keyword keywords term text 검색어")
TROUBLE = names("error errors err exception failure fault warning warnings stack stacktrace traceback 오류 에러")
UNITS = names("unit units currency currencycode ccy 통화 통화코드 단위")

NAMING_KEYS = names("name key type label title")
LABELS = (
    *("login", "username", "screenname", "handle", "displayname", "name", "fullname", "title", "ref", "label"),
    *("plaintext", "text", "value", "totalcount", "count", "total", "key", "code", "email", "type", "id"),
)

# How much a word says that its field is worth showing. A name's last word counts most.
WORTH = {
    word: worth
    for worth, text in {
        10: "name nm title subject summary headline 명 이름 제목 품명",
        9: "id key number status state phase 상태 품번",
        7: """text message description desc overview abstract excerpt
            amount amt price total balance quantity qty stock severity priority level
            login username email code cd no num sku symbol value result city addr address date dt hash
            수량 금액 가격 단가 재고 코드 번호 일자 날짜 납기 주소""",
        6: """type kind category language currency unit created updated modified edited time timestamp at due
            count duration score rank rating version region zone country namespace service env environment host
            author owner assignee user customer creator sender label labels role query method path size
            location latitude longitude lat lon lng coordinates 단위 구분 일시""",
        5: """body comments comment reason active enabled archived closed merged deleted cancelled canceled paid
            private public draft ref branch tags
            vendor brand model rate ratio percent weight cost start end phone tel""",
    }.items()
    for word in text.split()
}
# Words of fields that serve a screen or a protocol.
PLUMBING = names(
    """url urls uri href link links self avatar icon thumbnail image images img logo color colour etag
    html raw typename metadata internal legacy checksum fingerprint paging xmlns css style
    prev previous cursor permissions can allow"""
)

# The parameters of a request that page it, in order of trust.
PAGE_PARAMETERS = ("pageno", "pagenumber", "pagenum", "pageindex", "pageidx", "currentpage", "page")
OFFSET_PARAMETERS = ("offset", "pageoffset", "skip", "startat", "startindex", "startrow", "firstresult")
RANGE_STARTS = ("start", "from")  # an offset, unless the range has an end
RANGE_ENDS = names("end to until stop")
SIZE_PARAMETERS = (
    *("perpage", "pagesize", "pagelimit", "pagelen", "maxpagesize", "itemsperpage", "resultsperpage", "numofrows"),
    *("limit", "maxresults", "maxitems", "maxrecords", "top", "topk", "take", "rows", "size", "count"),
)
CURSOR_PARAMETERS = names("pagetoken paginationtoken skiptoken pageafter")
AFTER_ROW_PARAMETERS = names("startingafter afterid")
BACKWARD_WORDS = names("before prev previous ending")
LINK_WORDS = names("url uri link links href")
