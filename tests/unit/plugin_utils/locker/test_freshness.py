"""A lock goes stale when what its lines name has changed, although the lines have not."""

import hashlib

from tests.support.indexes import Index


def test_a_rebuilt_wheel_makes_the_lock_stale(project):
    line = project.write_wheel("acme", "1.0")
    lock = project.lock(line)
    assert list(project.freshness(lock, line).changed_files()) == []
    project.write_wheel("acme", "1.0", code="FIXED = True")
    assert len(list(project.freshness(lock, line).changed_files())) == 1


def test_so_does_one_in_a_directory_of_wheels(project):
    lines = ("--find-links wheels", "acme")
    project.write_wheel("acme", "1.0")
    lock = project.lock(*lines)
    assert list(project.freshness(lock, *lines).misplaced_packages()) == []
    project.write_wheel("acme", "1.0", code="FIXED = True")
    assert len(list(project.freshness(lock, *lines).misplaced_packages())) == 1


def test_a_hash_that_the_locked_file_lacks_makes_it_stale(project, index):
    digest = hashlib.sha512(index.publish("acme", "1.0")).hexdigest()
    lock = project.lock("acme==1.0")
    assert list(project.freshness(lock, f"acme==1.0 --hash=sha512:{digest}").unmet_hashes()) == []
    assert len(list(project.freshness(lock, f"acme==1.0 --hash=sha512:{'0' * 128}").unmet_hashes())) == 1


def test_a_new_index_makes_it_stale_only_if_that_has_another_file(project, index):
    index.publish("acme", "1.0")
    lock = project.lock("acme")
    with Index() as company:
        lines = (f"--extra-index-url {company.simple}", "acme")
        assert list(project.freshness(lock, *lines).misplaced_packages()) == []
        company.publish("acme", "1.0", code="OURS = True")
        assert len(list(project.freshness(lock, *lines).misplaced_packages())) == 1


def test_the_indexes_with_which_it_was_locked_are_not_asked_again(project, index):
    with Index() as company:
        company.publish("acme", "1.0")
        lines = (f"--extra-index-url {company.simple}", "acme")
        lock = project.lock(*lines)
        company.requests.clear()
        index.requests.clear()
        assert list(project.freshness(lock, *lines).misplaced_packages()) == []
        assert company.requests == index.requests == []


def test_a_private_package_that_has_gone_is_not_replaced_by_a_strangers(project, index):
    index.publish("acme", "99.0")
    with Index() as company:
        company.publish("acme", "1.0")
        lines = (f"--extra-index-url {company.simple}", "acme")
        old = project.lock(*lines)
        company.files.clear()
        assert project.refusal(*lines, old=old).code == "package-not-on-index"
