"""Real wheels from the usual index."""

import re
import shutil

from plugins.module_utils.net import simple_index
from plugins.module_utils.net.client import Client
from plugins.plugin_utils.config.settings import parse_settings
from plugins.plugin_utils.sources.clients import Sources


def download(package, version, path):
    client = Client(Sources(parse_settings({}, None, local=True), path.parent).network(["pypi"]), "pypi")
    wanted = re.compile(rf"[^-]+-{re.escape(version)}-(cp3|py3).*linux.*x86_64\.whl")
    url = [link.url for link in simple_index.links(client, package) if wanted.fullmatch(link.file)][-1]
    with client.open(url, {}) as response, path.with_suffix(".part").open("wb") as stream:
        shutil.copyfileobj(response, stream)
    return path.with_suffix(".part").rename(path)
