import pytest

from plugins.module_utils.common.errors import TfrigError
from plugins.module_utils.common.text import Set, Setting, parts_of
from plugins.plugin_utils.config.hardware import parse_hardware
from plugins.plugin_utils.config.request import Request, parse_request
from plugins.plugin_utils.config.settings import parse_settings, refuse_near_miss


def parsed(catalog, **variables):
    settings = parse_settings({f"tfrig_{key}": value for key, value in variables.items()}, None, local=False)
    parse_hardware(None, settings.hardware, catalog)
    return settings, parse_request(next(iter(settings.envs.values())), catalog)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ({"tensorflow": " V2.15.x "}, Request("2.15")),
        ({"tensorflow": "Latest", "python": None, "with": "", "packages": []}, Request()),
        ({"tensorflow": "<2.19, >=2.16"}, Request(">=2.16,<2.19")),
        ({"accelerator": "CUDA", "python": "python3.11"}, Request(accelerator="cuda", python="3.11")),
        ({"with": "NCCL, keras2"}, Request(extras=("keras2", "nccl"))),
        ({"with": "[nccl,keras2]"}, Request(extras=("keras2", "nccl"))),
        ({"versions": "{cuDNN: 9.10}"}, Request(versions={"cudnn": "9.10"})),
        ({"versions": {"cuda": 12.0}}, Request(versions={"cuda": "12.0"})),
        (
            {"packages": "Scikit_Learn,scipy>=1.11,<2 ray[a,b]"},
            Request(packages=("ray[a,b]", "scikit-learn", "scipy<2,>=1.11")),
        ),
        ({"packages": "tomli; python_version < '3.11'"}, Request(packages=('tomli; python_version < "3.11"',))),
        ({"tensorflow": "2.15", "envs": {"a": {"python": "3.10"}}}, Request("2.15", python="3.10")),
    ],
)
def test_what_people_type(typed, meant, catalog):
    assert parsed(catalog, **typed)[1] == meant


@pytest.mark.parametrize(("typed", "meant"), [("yes", True), (False, False), ("NumPy,keras", ("numpy", "keras"))])
def test_update(typed, meant, catalog):
    assert parsed(catalog, update=typed)[0].update == meant


@pytest.mark.parametrize(
    ("typed", "code", "advice"),
    [
        ({"accelerator": "cdua"}, "bad-value", "Did you mean cuda?"),
        ({"accelerator": "GPU"}, "bad-value", "Use cuda"),
        ({"tensorflow": "lastest"}, "bad-value", "Did you mean latest?"),
        ({"tensorflow": ["2.15"]}, "bad-value", "one value"),
        ({"with": ["ncl"]}, "bad-value", "Did you mean nccl?"),
        ({"versions": {"cudn": "8"}}, "unknown-variable", "Did you mean cudnn?"),
        ({"python": "3.11.4"}, "bad-value", '"3.11"'),
        ({"frozen": "maybe"}, "bad-value", "true or false"),
        ({"frozen": True, "update": True}, "bad-value", "only one"),
        ({"packages": ["--index-url=x"]}, "bad-value", "as pip takes it"),
        ({"packages": ["a\n-r b"]}, "bad-value", "as pip takes it"),
        ({"packages": ["tensorflow<2"], "tensorflow": "2.15"}, "bad-value", "Remove one"),
        ({"envs": {"../up": {}}}, "bad-value", "letters"),
        ({"envs": {"a": {"tensorfow": "2"}}}, "unknown-variable", "Did you mean tensorflow?"),
        ({"root": "relative"}, "bad-value", "absolute"),
        ({"hardware": {"gpu": []}}, "unknown-variable", "Did you mean gpus?"),
        ({"hardware": {"gpus": [{"vendor": "nvidia", "arch": "RTX 3080"}]}}, "bad-value", '"8.6"'),
        ({"mirrors": {"pipy": "https://mirror.example"}}, "unknown-variable", "pypi"),
        ({"wheel": "biuld"}, "bad-value", "Did you mean build"),
        ({"driver": "upgrde"}, "bad-value", "Did you mean upgrade?"),
        ({"keep": -1}, "bad-value", "0 or more"),
        ({"generation": "last"}, "bad-value", "whole number"),
    ],
)
def test_mistakes_get_advice(typed, code, advice, catalog):
    with pytest.raises(TfrigError) as error:
        parsed(catalog, **typed)
    assert error.value.problem.code == code
    assert advice in str(error.value.problem.fix)


@pytest.mark.parametrize(
    ("typed", "key"),
    [
        ({"keep": -1}, "keep"),
        ({"with": ["ncl"]}, "with"),
        ({"versions": {"cuda": "new"}}, "versions.cuda"),
        ({"build": {"xla": "maybe"}}, "build.xla"),
        ({"mirrors": {"pypi": "nowhere"}}, "mirrors.pypi"),
        ({"cluster_port": 70_000}, "cluster_port"),
        ({"envs": {"a": "2.15"}}, "envs.a"),
    ],
)
def test_a_mistake_starts_with_the_name_of_its_setting(typed, key, catalog):
    with pytest.raises(TfrigError) as error:
        parsed(catalog, **typed)
    assert parts_of(error.value.problem.message)[0] == Setting(key)


def test_a_users_text_is_quoted_as_it_was_typed(catalog):
    with pytest.raises(TfrigError) as error:
        parsed(catalog, driver="tfrig_keep lock.yml --check")
    assert "'tfrig_keep lock.yml --check'" in parts_of(error.value.problem.message)[1]


def test_a_request_has_its_keys_in_the_order_of_released_locks(catalog, tmp_path):
    packages = ["six", "git+https://example.org/a.git"]
    request = parsed(catalog, as_of="2024-01-01", files={"nccl": tmp_path.name}, packages=packages, mpi="mpich")[1]
    assert list(request.to_data()) == ["packages", "mpi", "git", "files", "as_of"]


@pytest.mark.parametrize("mirrors", ["https://me:hunter2@mirror.example", {"pypi": "me:hunter2@mirror.example/simple"}])
def test_a_mistaken_mirror_keeps_its_password(mirrors, catalog):
    with pytest.raises(TfrigError) as error:
        parsed(catalog, mirrors=mirrors)
    assert "hunter2" not in str(error.value)


def test_the_class_ignores_the_driver_the_os_and_how_many_cards(catalog):
    def hardware_class(**declared):
        return parse_hardware(None, declared, catalog).hardware_class

    one = hardware_class(gpus=[{"arch": 8.6}], os="ubuntu-20.04", nvidia_driver="535.161.08")
    assert one == hardware_class(gpus=[{"arch": "sm_86"}] * 4, os="ubuntu-26.04") == "x86_64-avx2-sm86"
    assert hardware_class(cpu_flags=["avx"], os="ubuntu-18.04") == "x86_64-avx-glibc2.27-nogpu"


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("tfrig_tensorfow", Setting("tensorflow")),
        ("tfrig_tensorflow_version", Setting("tensorflow")),
        ("TFRIG_TENSORFLOW", Setting("tensorflow")),
        ("tfrig_wiht", Setting("with")),
        ("tfrig_lockdir", Setting("lock_dir")),
        ("tfrig_package", Setting("packages")),
        ("tfrig_cuda", Set("versions", {"cuda": "..."})),
        ("tfrig_cudnn_version", Set("versions", {"cudnn": "..."})),
    ],
)
def test_a_near_miss_of_a_variable_is_refused(name, advice):
    with pytest.raises(TfrigError) as error:
        refuse_near_miss(name, "12.2")
    assert error.value.problem.code == "unknown-variable"
    assert advice in parts_of(error.value.problem.fix)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *((f"tfrig_{name}", "x") for name in ("out", "hosts", "log_dir", "user", "enabled", "cuda", "report", "site")),
        ("tfrig_env", {"changed": False}),
        ("tfrig_package", {"skipped": True}),
    ],
)
def test_a_variable_of_the_users_own_is_left_alone(name, value):
    assert refuse_near_miss(name, value) is None


def test_a_near_miss_of_a_clusters_variable_counts_only_in_its_check():
    assert refuse_near_miss("tfrig_cluster_ports", 1) is None
    with pytest.raises(TfrigError) as error:
        refuse_near_miss("tfrig_cluster_ports", 1, "cluster")
    assert Setting("cluster_port") in parts_of(error.value.problem.fix)
