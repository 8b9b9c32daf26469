from plugins.plugin_utils.adapter.play import PlayRoles

PLAY = ["site", "tfrig.stack.python", "tfrig.stack.mpi", "tfrig.stack.nccl", "tfrig.stack.activate"]


def roles_seen_from(current, skipped=()):
    variables = {
        "ansible_role_name": current,
        "ansible_play_role_names": PLAY,
        "ansible_role_names": [*PLAY, "tfrig.stack.nvcc"],
    }
    return PlayRoles.of(variables, lambda tag: tag not in skipped)


def test_a_role_knows_ours_before_and_after_it():
    roles = roles_seen_from("tfrig.stack.mpi")
    assert (roles.earlier, roles.current, roles.later) == (("python",), "mpi", ("nccl", "activate"))


def test_a_role_whose_tag_is_skipped_is_left_out():
    roles = roles_seen_from("tfrig.stack.python", skipped=["mpi", "activate"])
    assert roles.later == ("nccl",)
    assert roles.named == {"python", "nccl", "nvcc"}


def test_a_dynamic_include_has_no_place_in_the_play():
    roles = roles_seen_from("tfrig.stack.cuda")
    assert (roles.earlier, roles.current, roles.later) == ((), "cuda", ())
