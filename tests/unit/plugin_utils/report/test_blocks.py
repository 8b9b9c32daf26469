from plugins.plugin_utils.report.blocks import HOST, blocks, varying


def test_alike_hosts_share_a_block_with_ranges_and_all_their_names():
    def text(number, size):
        return f"{HOST}: generation {varying('number', number)}, {varying('size', size)}"

    texts = {"odd": f"{HOST}: away", **{f"n{n}": text(9 + n, 2_000_000 + n) for n in range(4)}}
    assert [text for __, text in blocks(texts)] == [
        "n0, n1, n2 and 1 more: generation 9 to 12, 2 MB\n  Hosts: n0, n1, n2, n3",
        "odd: away",
    ]


def test_a_name_stays_text():
    assert blocks({r"\1 {x}": f"{HOST}: here"})[0][1] == r"\1 {x}: here"
