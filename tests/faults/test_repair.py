"""A file that several environments share is damaged through one of them."""


def test_the_repair_of_one_environment_mends_all(box):
    box.install(1, environment="second")
    second = box.link.with_name("second")
    path = next(second.glob("lib/python*/site-packages/learner/part3.py"))
    path.chmod(0o644)
    path.write_text("RATE = None")
    assert box.refuses("verify")["code"] == "files-damaged"
    box.install(1)
    assert box.trains(second) == 1 and box.run("verify", only="second", check_hashes=True)["problems"] == []
