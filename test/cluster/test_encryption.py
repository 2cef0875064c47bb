"""What crosses between hosts can be neither read nor changed."""

import struct

import pytest
from subject import EXCHANGE, LOGIN, SUBJECT, marks, outcome, remote_shell, write_hosts, write_map
from support import BUILD, plain_build_only

TAMPER = {"LD_PRELOAD": str(BUILD / "test" / "cluster" / "libtamper.so")}


@pytest.mark.parametrize("transport", ["auto", "plain"])
def test_messages_of_all_shapes_cross_between_hosts_and_within_them(tmp_path, transport):
    assert outcome(tmp_path, EXCHANGE, *write_hosts(tmp_path, '"one"', '"one"', '"two"'), "--cap-transport", transport,
                   env=remote_shell(tmp_path)) == ("4 processes agree\n", "")


@plain_build_only
@pytest.mark.parametrize("transport, is_readable", [("auto", False), ("tcp", False), ("plain", True)])
def test_tokens_are_readable_on_the_wire_only_if_asked(tmp_path, transport, is_readable):
    env = remote_shell(tmp_path) | TAMPER | {"TAMPER_LOG": str(tmp_path / "wire")}
    output, _ = outcome(tmp_path, SUBJECT, *write_map(tmp_path, '"one"'), "--cap-transport", transport, "carry:1:1",
                        env=env)
    wire = (tmp_path / "wire").read_bytes()
    assert output == f"carry {marks(1)}\n" and len(wire) > 1 << 20
    assert (struct.pack("3q", 0, 4100, 0) in wire) == is_readable


@plain_build_only
@pytest.mark.parametrize("deed", ["alter", "replay", "omit", "cut"])
def test_meddling_ends_the_link_with_a_message(tmp_path, deed):
    env = remote_shell(tmp_path, f"unset TAMPER; {LOGIN}") | TAMPER | {"TAMPER": deed}
    output, errors = outcome(tmp_path, SUBJECT, *write_map(tmp_path, '"one"'), *["pass:1:0"] * 40, env=env, status=1)
    assert set(output.splitlines()) == {"pass 1000"} and "process B on one lost its link to process A" in errors
    assert ("the connection was closed" if deed == "cut" else "the traffic was altered") in errors
