from plugins.module_utils.common import components
from plugins.module_utils.common.components import BY_NAME, RECORDS
from tests.support.playbooks import CHECKOUT


def test_the_orders_on_which_stored_locks_and_generations_depend():
    """A new component may come between these, but they may not change places."""
    installed = (
        "installer build_tool compiler cmake python rocm cuda cudnn nccl tensorrt nvcc mpi tf_build linked tf_wheel"
    )
    prefixes = "python mpi nvcc tf_build compiler cmake"
    for found, stored in ((components.INSTALL_ORDER, installed.split()), (components.PREFIXES, prefixes.split())):
        assert [name for name in found if name in stored] == stored


def test_names_are_unique_and_each_part_is_installed_with_a_component():
    assert len(BY_NAME) == len(RECORDS)
    assert {record.part_of for record in RECORDS} <= {None, *components.INSTALL_ORDER}


def test_each_role_that_a_record_names_exists():
    assert [name for name in components.COMPONENT_ROLES if not (CHECKOUT / "roles" / name).is_dir()] == []
