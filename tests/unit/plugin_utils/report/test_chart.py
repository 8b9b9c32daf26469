from xml.etree import ElementTree

from plugins.plugin_utils.report import chart
from plugins.plugin_utils.workflow.benchmark import compared, which_to_keep

WORKLOADS = {"convnet": compared([400, 200, 330], [200, 100, 150]), "lstm": compared([50, 40, 60], [100, 100, 100])}
BENCHMARK = {"beside": "tensorflow <2.1>", "on": "CPU", "rounds": 3, "workloads": WORKLOADS}


def test_a_round_that_is_slow_for_both_sides_does_not_widen_the_spread():
    assert [WORKLOADS["convnet"][key] for key in ("lowest", "ratio", "highest")] == [2, 2, 2.2]


def test_bars_pass_the_mark_only_where_it_is_faster():
    _, faster, slower = chart.text(BENCHMARK)
    assert "#" in faster.partition("|")[2] and "#" not in slower.partition("|")[2] and "0.50x (0.40 to 0.60)" in slower
    bars = [each for each in ElementTree.fromstring(chart.svg(BENCHMARK)) if each.get("height") == "22"]
    assert round(int(bars[0].get("width")) / int(bars[1].get("width"))) == 4


def test_a_side_is_kept_only_if_it_wins_clearly_and_in_every_round():
    rounds = ([120, 130, 110], [80, 90, 70], [120, 130, 99], [103, 102, 101], [97, 98, 99])
    kept = [which_to_keep(compared(ours, [100] * 3)) for ours in rounds]
    assert kept == ["current", "official", "either", "either", "either"]
