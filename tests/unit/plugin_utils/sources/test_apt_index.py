from plugins.plugin_utils.sources.apt_index import PackageIndex, dependencies_of, signed_hashes

PACKAGES = """\
Package: rocm-libs
Version: 1.0~rc1
Description: an old one
 Package: decoy
 .
 It has form feeds, \f\f, and a line of white space.
 \t
SHA256: aa

Auto-Built-Package: debug-symbols
Package: rocm-libs
Version: 1:0.9
Depends: libc6 (>= 2.27), python3:any,
 libstdc++-5-dev|libstdc++-7-dev (<< 9) [amd64]
SHA256: bb
"""


def test_the_versions_of_a_package_come_newest_first():
    index = PackageIndex(PACKAGES)
    assert [record["SHA256"] for record in index.records("rocm-libs")] == ["bb", "aa"]
    assert "decoy" not in index
    assert "debug-symbols" not in index
    assert index.records("decoy") == []


def test_dependencies_are_lists_of_alternatives():
    newest, oldest = PackageIndex(PACKAGES).records("rocm-libs")
    assert dependencies_of(newest) == [["libc6"], ["python3"], ["libstdc++-5-dev", "libstdc++-7-dev"]]
    assert dependencies_of(oldest) == []
    assert dependencies_of({"Depends": "rocm-core (5.7), "}) == [["rocm-core"]]


def test_only_the_sha256_of_a_release_counts():
    release = "Origin: tests\nMD5Sum:\n 11 5 Packages\nSHA256:\n aa   5 ./Packages\n bb 3 main/Packages.gz\nLabel: x\n"
    assert signed_hashes(release) == {"Packages": "aa", "main/Packages.gz": "bb"}
    assert signed_hashes("Origin: tests\nMD5Sum:\n 11 5 Packages\n") == {}
