"""Runs that work on one ROOT at the same time, or from several nodes."""

import pytest


@pytest.mark.parametrize("numbers", [(10, 10, 10), (20, 23)])
def test_runs_at_once_all_succeed(numbers, box):
    settings = [box.settings(number) for number in numbers]
    runs = [box.start("install", **each) for each in settings]
    assert [box.wait(run)["problems"] for run in runs] == [[]] * len(runs)
    assert box.trains() in numbers and box.run("verify", check_hashes=True)["problems"] == []


@pytest.mark.long
def test_first_installs_at_once(new_box):
    box = new_box()
    runs = [box.start("install", **settings) for settings in (box.settings(1), box.settings(2, environment="other"))]
    assert [box.wait(run)["problems"] for run in runs] == [[], []]
    assert (box.trains(), box.trains(box.root / "envs/other")) == (1, 2)


def test_gc_between_every_two_steps_of_an_install(box):
    """It also wants an entry that is in the store, and that no generation has any longer."""
    box.install(30)
    box.install(40)
    box.must("install", {"gc_before_each": True}, **box.settings(31))
    assert box.trains() == 31


@pytest.mark.long
def test_gc_again_and_again_beside_an_install(box):
    run, rounds = box.start("install", **box.settings(50, without=["tzdata"])), 0
    while run.poll() is None:
        box.must("gc", keep=0, keep_cache=False)
        rounds += 1
    assert box.wait(run)["problems"] == [] and rounds > 1
    assert box.trains() == 50 and box.run("verify", check_hashes=True)["problems"] == []


def test_nodes_that_share_a_root_agree_on_one_lock(box):
    def node(name, number, slot="", environment="shared"):
        settings = box.settings(number, slot=slot, environment=environment)
        return box.run("install", {"host": name}, shared_root=True, **settings)["problems"]

    assert node("a", 60) == node("b", 60) == []
    (problem,) = node("b", 61, ".2")
    assert problem["code"] == "shared-root-conflict" and "with a," in problem["message"]
    assert box.trains(box.root / "envs/shared") == 60
    assert node("b", 61, ".2", "own") == node("b", 62) == []
    assert box.trains(box.root / "envs/shared") == 62


@pytest.mark.parametrize("goal", ["gc", "uninstall"])
def test_removing_anything_from_a_shared_root_takes_consent(goal, box):
    for number in (70, 71):
        box.must("install", {"host": "a"}, shared_root=True, **box.settings(number, environment="removed"))
    assert box.refuses(goal, shared_root=True, only=["removed"])["code"] == "shared-root"
    assert box.must(goal, shared_root=True, force=True, only=["removed"], keep=0)["report"]["cleaned"]["generations"]
