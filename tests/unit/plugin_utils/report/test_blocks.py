from plugins.module_utils.common.data import dumps, loads
from plugins.plugin_utils.report.blocks import HostName, HostText, Quantity, blocks


def generation_and_size(number, size):
    return HostText((HostName(), ": generation ", Quantity("number", number), ", ", Quantity("size", size)))


def test_alike_hosts_share_a_block_with_ranges_and_all_their_names():
    texts = {"odd": HostText((HostName(), ": away"))}
    texts |= {f"n{number}": generation_and_size(9 + number, 2_000_000 + number) for number in range(4)}
    assert [text for __, text in blocks(texts)] == [
        "n0, n1, n2 and 1 more: generation 9 to 12, 2 MB\n  Hosts: n0, n1, n2, n3",
        "odd: away",
    ]


def test_names_and_quoted_text_stay_as_they_are():
    text = HostText.of_lines([[HostName(), ": here"], ["\0size=1\0 \0host\0"]])
    assert text.for_host(r"\1 {x}") == "\\1 {x}: here\n\0size=1\0 \0host\0"


def test_a_text_crosses_processes_as_json():
    text = generation_and_size(3, 5000)
    assert loads(dumps(text)) == text
