import pytest

from shaper import Profile
from shaper.authoring.check.routing import check_routing

DESCRIPTION = "Searches the warehouse ledger and gives each match's quantity and location."


def tool(name, use_when="", description=DESCRIPTION, **not_for):
    return Profile(name=name, tool={"description": description, "use_when": use_when, "not_for": not_for})


def messages(*profiles):
    return [f"{profile.name} {finding}" for profile, finding in check_routing(profiles)]


@pytest.mark.parametrize(
    "description",
    [
        "",
        "Gets data.",
        "Use this tool to search stock items.",
        "재고 조회 도구",
        "재고를 조회합니다.",
        "데이터를 가져오는 도구입니다.",
        "사용자 목록을 가져옵니다.",
    ],
)
def test_a_thin_description_fails(description):
    [message] = messages(tool("stock-items", description=description))
    assert "too thin" in message


@pytest.mark.parametrize(
    "description",
    [DESCRIPTION, "품번이나 품명으로 재고 수량과 납기를 찾습니다.", "品番または品名で在庫数量と納期を検索します"],
)
def test_a_full_description_passes(description):
    assert messages(tool("stock", description=description)) == []


@pytest.mark.parametrize("name", ["place-order", "품목-발주"])
@pytest.mark.parametrize(
    "description",
    ["품목을 발주하고 발주번호를 돌려줍니다.", "휴가를 신청하고 신청번호를 반환합니다.", "거래처별 미수금 조회"],
)
def test_korean_says_enough_in_fewer_words(name, description):
    assert messages(tool(name, description=description)) == []


def test_korean_that_only_repeats_the_name_is_thin():
    assert "too thin" in messages(tool("거래처-미수금-조회", description="거래처의 미수금을 조회합니다."))[0]


def test_only_a_tool_needs_a_description():
    assert messages(Profile(name="plain"), Profile(name="write", tool={"writes": True})) == []
    assert "too thin" in messages(Profile(name="api", request={"url": "https://example.com/a"}))[0]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("the user asks about the stock of an item", "when checking item stocks"),
        ("사용자가 품목의 재고를 물을 때", "품목 재고가 궁금할 때"),
    ],
)
def test_an_overlap_needs_a_guard(first, second):
    [message] = messages(tool("a", first), tool("b", second))
    assert message.startswith("a tool.use_when: overlaps that of b")
    assert messages(tool("a", first), tool("b", second, a="past quantities")) == []


def test_filler_is_no_overlap():
    assert messages(tool("a", "when the user asks about stock"), tool("b", "when the user asks about prices")) == []


def test_a_guard_names_a_tool_in_either_spelling():
    assert messages(tool("price-list"), tool("a", price_list="prices"), tool("b", **{"price-list": "prices"})) == []
    [message] = messages(tool("price-list"), tool("a", prices_list="prices"))
    assert message.endswith("no tool is named 'prices_list'; did you mean 'price_list'?")


def test_tools_may_point_at_each_other_for_different_cases():
    assert messages(tool("a", b="paid invoices"), tool("b", a="open invoices")) == []


@pytest.mark.parametrize(
    ("profiles", "way"),
    [
        ([tool("a", a="refunds")], "a -> a"),
        ([tool("a", b="refunds of an order"), tool("b", a="Order refund")], "a -> b -> a"),
        ([tool("a", b="refunds"), tool("b", c="refunds"), tool("c", a="refunds")], "a -> b -> c -> a"),
    ],
)
def test_a_case_that_no_tool_takes_is_a_cycle(profiles, way):
    [message] = messages(*profiles)
    assert message.endswith(way)


def test_two_profiles_cannot_be_one_tool():
    assert messages(tool("a-b"), tool("a_b")) == ["a_b name: another profile is also the tool 'a_b'"]


def test_routing_is_checked_for_a_folder_only(shaper, write):
    write("profiles/a.toml", '[tool]\ndescription = "Gets data."')
    write("profiles/samples/a.json", [{"id": 1}])
    assert shaper("check").status == 1
    assert shaper("check", "a").status == 0
