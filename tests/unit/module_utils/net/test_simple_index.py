import pytest

from plugins.module_utils.net.simple_index import Link, links_on

PAGE_URL = "https://index.test/simple/acme/"
PAGE = """<!DOCTYPE html><html><head><link href="style.css"></head><body>
<a data-requires-python=">=3.8,<4" href="../../files/acme-1.0.tar.gz#sha256=aa">acme-1.0.tar.gz</a><br>
<A
  HREF='https://files.test/acme-2.0%2Bcpu-py3-none-any.whl?a=1&amp;b=2#md5=bb' data-yanked>acme-2.0+cpu</A>
<a href=acme-1.0.tar.gz.asc>a signature</a> <a name="end">no link</a> <a href="file:///etc/passwd">no HTTP</a>
"""
LINKS = [
    Link("acme-1.0.tar.gz", "https://index.test/files/acme-1.0.tar.gz", "aa", False, pythons=">=3.8,<4"),
    Link("acme-2.0+cpu-py3-none-any.whl", "https://files.test/acme-2.0%2Bcpu-py3-none-any.whl?a=1&b=2", None, True),
    Link("acme-1.0.tar.gz.asc", f"{PAGE_URL}acme-1.0.tar.gz.asc", None, False),
]


def test_every_http_link_is_read():
    assert links_on(PAGE, PAGE_URL) == LINKS


@pytest.mark.parametrize("link", LINKS, ids=lambda link: link.file)
def test_one_file_is_found_by_its_whole_name(link):
    assert links_on(PAGE, PAGE_URL, only=link.file) == [link]
