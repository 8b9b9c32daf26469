"""Groups and extras in one lock."""

import pytest

from plugins.plugin_utils.lockfile.graph import Graph
from tests.support.registries import codes

DEV = "group:dev"


@pytest.fixture
def lock_of(project, index):
    for name in ("acme", "tester", "server"):
        index.publish(name, "1.0")

    def lock(tables, dependencies='["acme", "numpy"]', **options):
        path = project.directory / "pyproject.toml"
        path.write_text(f'[project]\nname = "paper"\ndependencies = {dependencies}\n{tables}')
        return project.lock(requirements=str(path), **options)

    return lock


@pytest.mark.parametrize("chosen", [(), (DEV,)], ids=["by a playbook", "by the command"])
def test_development_and_production_have_one_numpy(chosen, lock_of):
    lock = lock_of('[dependency-groups]\ndev = ["tester", "numpy<1.24"]', chosen=chosen)
    production = lock.selected([])
    assert lock.sections == {DEV: ["tester"]}
    assert lock.packages["numpy"] == production.packages["numpy"] == "1.23.5"
    assert lock.named_packages - production.named_packages == {"tester"} == lock.packages.keys() - production.packages


def test_the_request_is_the_same_whichever_sections_are_chosen(lock_of):
    tables = '[project.optional-dependencies]\nserve = ["server"]\n[dependency-groups]\ndev = ["tester"]'
    assert lock_of(tables) == lock_of(tables, chosen=[DEV], extras=["serve"])


def test_an_extra_that_nobody_has_chosen_moves_no_version(lock_of):
    tables = '[project.optional-dependencies]\nserve = ["server"]\nold = ["numpy<1.24"]'
    lock = lock_of(tables)
    assert (lock.sections, lock.packages["numpy"]) == ({"extra:serve": ["server"]}, "1.26.4")
    assert lock_of(tables, extras=["old"], old=lock).packages["numpy"] == "1.23.5"


@pytest.mark.parametrize("line", ["no-such-package", "not a line ==", "./missing"])
def test_a_group_that_cannot_be_had_stops_only_those_who_choose_it(line, lock_of):
    tables = f'[dependency-groups]\ndev = ["tester"]\ndocs = ["{line}"]'
    lock = lock_of(tables, '["acme"]')
    assert (list(lock.sections), codes(lock)) == ([DEV], ["group-left-out"])
    with pytest.raises(Exception, match=r"[Tt]he group docs"):
        lock_of(tables, chosen=["group:docs"])


def test_what_a_group_gets_through_an_extra_of_a_main_package_stays_out_of_production(lock_of, index):
    index.publish("tables", "1.0", ['server; extra == "web"'])
    lock = lock_of('[dependency-groups]\ndev = ["tables[web]"]', '["tables"]')
    assert lock.sections == {DEV: ["server"]}


def test_the_programs_and_the_builds_of_a_group_stay_out_of_production(lock_of, index):
    index.publish("pydot", "1.0")
    index.publish_conda("graphviz", "1.0", ["libdraw"])
    index.publish_conda("libdraw", "1.0")
    index.publish_source("helper", "1.0", {})
    lock = lock_of('[dependency-groups]\ndev = ["pydot", "helper"]')
    production = lock.selected([])
    assert lock.runtime.programs == ["graphviz"] and "helper" in lock.builds
    assert {file.component for file in production.files} == {"installer", "python", "tf_wheel"}
    assert not (production.runtime.programs or production.builds)


def test_a_groups_own_wheel_stays_out_of_production(project, index):
    index.publish("acme", "1.0")
    lock = project.lock("acme", groups={"dev": [project.write_wheel("mine", "1.0")]})
    assert lock.sections == {DEV: ["mine"]}


def test_the_graph_tells_why_each_package_is_there(lock_of, index):
    index.publish("tester", "2.0", ["tensorflow", "server"])
    graph = Graph(lock_of('[dependency-groups]\ndev = ["tester"]'))
    roots = {branch.name: branch for branch in graph.tree(depth=0)}
    assert [branch.name for branch in roots["tester"].branches] == ["server", "tensorflow-cpu"]
    assert roots["acme"].reasons == ["yours"] and "server" not in roots
    (server,) = graph.why("Server")
    assert [(branch.name, branch.reasons) for branch in server.branches] == [("tester", ["the group dev"])]
    assert not graph.why("unknown")


def test_the_hashes_of_an_extra_that_is_left_out_bind_nothing(project, index):
    index.publish("acme", "1.0")
    index.publish("acme", "2.0")
    (project.directory / "old.txt").write_text(f"acme==1.0 --hash=sha256:{'0' * 64}\nno-such-package")
    assert (
        project.lock(packages=["acme"], groups={"old": [f"-r {project.directory}/old.txt"]}).packages["acme"] == "2.0"
    )
