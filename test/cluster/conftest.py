import os
import shutil

import pytest
from network import SSHD, Network
from support import run


@pytest.fixture(scope="session")
def may_build_networks():
    missing = [tool for tool in (SSHD, "ssh", "ip", "nft", "nsenter", "setpriv") if not shutil.which(tool)]
    if missing:
        pytest.skip(f"{missing[0]} is not installed")
    if os.geteuid() != 0 or run("unshare", "--net", "--mount", "--uts", "true", status=None).returncode != 0:
        pytest.skip("making network namespaces needs root")


@pytest.fixture(scope="module")
def whole_network(may_build_networks, tmp_path_factory):
    with Network(tmp_path_factory.mktemp("network")) as network:
        network.build()
        yield network
