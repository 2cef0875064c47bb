"""The HTTP server: its answers, its limits, and its life among clients and storage processes that misbehave."""

import contextlib
import os
import signal
import socket
import struct
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from slicing import OBLIQUE, SLICE, decode, expected, make_store, noise, save_nifti, serving, slice_path, wait_until
from support import not_under_tsan, plain_build_only, run

VOXELS = noise((70, 63, 40, 3))
LARGEST = {"center": (500, 0, 0), "right": (1, 0, 0), "down": (0, 1, 0), "size": (4096, 4096)}


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return make_store(tmp_path_factory.mktemp("served"), VOXELS, "--disks", "2")


@pytest.fixture(scope="module")
def server(store):
    with serving(store, "--cache", "300k") as running:
        yield running


def is_right(picture, view=OBLIQUE):
    return abs(picture - expected(VOXELS, view)).max() < 1


def send_request(server, path):
    client = socket.create_connection((server.host, server.port), timeout=120)
    client.sendall(f"GET {path} HTTP/1.1\r\nHost: test\r\n\r\n".encode())
    return client


@not_under_tsan  # one thread paints the phantom, slowly
def test_with_no_argument_it_serves_a_phantom_on_loopback_and_leaves_no_file(tmp_path):
    with serving(env={"TMPDIR": str(tmp_path)}) as server:
        assert server.host == "127.0.0.1"
        assert not list(tmp_path.iterdir())
        middle = [count / 2 for count in server.json("/info")["size"]]
        assert server.slice(OBLIQUE | {"center": middle}, "png").std() > 20


def test_info_and_value(server):
    info = server.json("/info")
    assert (info["name"], info["size"], info["type"], info["disks"]) == ("store", [70, 63, 40], "rgb", 2)
    assert server.json("/value?at=69,31,16") == {"value": VOXELS[69, 31, 16].tolist()}
    assert server.json("/value?at=70,0,0") == server.json("/value?at=0,-1e300,0") == {"value": None}
    assert b"at: " in server.get("/value?at=1,2", 400)


def test_any_file_name_stays_text_in_json(tmp_path):
    with serving(save_nifti(tmp_path / os.fsdecode(b'"a\\b"\t\xc3\xa9\xff.nii'), VOXELS[:2, :2, :2])) as server:
        assert server.json("/info")["name"] == '"a\\b"\té\ufffd.nii'


def test_the_formats_on_one_connection(server):
    view = OBLIQUE | {"right": (0.05, 0, 0.01), "down": (0, 0.05, 0)}
    with contextlib.closing(server.connect()) as connection:
        for ending, kind, error in [("png", "png", 0.3), ("jpg", "jpeg", 4), ("pnm", "x-portable-anymap", 0.3)]:
            connection.request("GET", slice_path(view, ending).replace(",", "%2C") + "&unknown=1")
            response = connection.getresponse()
            assert response.getheader("Content-Type") == f"image/{kind}" and not response.will_close
            assert abs(decode(response.read()) - expected(VOXELS, view)).mean() < error
    assert server.get(slice_path(view), method="HEAD") == b""


@pytest.mark.parametrize("name, value", [
    ("center", "1,2"), ("center", "1,2,3,4"), ("center", "nan,0,0"), ("center", "1e300,0,0"), ("center", ""),
    ("center", "1,2,3%00junk"), ("right", "inf,0,0"), ("right", "0,0,0"), ("right", "99999,0,0"),
    ("down", "1.6,0.62,0.54"), ("size", "0x5"), ("size", "-1x5"), ("size", "100000x100000"), ("size", "8192x8192"),
    ("size", "4294967297x1"), ("size", "12"), ("window", "5,5"), ("window", "9,1"), ("window", "1"),
    ("sampling", "cubic"), ("size", None), ("center", None),
])
def test_a_bad_parameter_gets_400_with_its_name(server, name, value):
    view = {key: given for key, given in (OBLIQUE | {name: value}).items() if given is not None}
    assert server.get(slice_path(view), 400).startswith(name.encode())


def test_extreme_but_valid_parameters_are_answered(server):
    for change in [{"center": (1e6, -1e6, 0)}, {"right": (1e-300, 0, 0)}, {"right": (9000, 1, 1), "size": (3, 3)},
                   {"right": (0.005, 0, 0), "down": (0, 0, 0), "size": (8192, 1)}]:
        assert is_right(server.slice(OBLIQUE | change), OBLIQUE | change)
    server.slice(OBLIQUE | {"window": (-1e308, 1e308)})
    server.slice(OBLIQUE | {"window": (0, 1e-300)})


def test_no_file_is_served_by_path(server, store):
    for path in ["/store.txt", "/../store/store.txt", "/%2e%2e/volume.nii", f"/{store}/store.txt", "/disk0", "/slice"]:
        server.get(path, 404)
    server.get("/info", 405, method="POST")
    server.get("/info", body=b"ignored")


def test_fifty_clients_at_once_each_get_their_own_slice(server):
    views = [OBLIQUE | {"center": (30, 30, number * 0.7), "size": (60, 50)} for number in range(50)]
    clients = [server.connect() for _ in views]
    for _ in range(2):
        for client, view in zip(clients, views):
            client.request("GET", slice_path(view))
        for client, view in zip(clients, views):
            assert is_right(decode(client.getresponse().read()), view)
    for client in clients:
        client.close()


def test_clients_that_hang_up_give_their_memory_back(server):
    """Together they ask for more than the server's budget, so a leak would shut the last request out."""
    for number in range(40):
        with send_request(server, slice_path(LARGEST | {"size": (1024, 1024)})) as client:
            client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", number % 2, 0))
            if number % 4 < 2:
                client.recv(100)
    with socket.create_connection((server.host, server.port)) as client:
        client.sendall(b"GET /slice.p")
    server.get(slice_path(LARGEST), method="HEAD")
    assert is_right(server.slice(OBLIQUE))


@plain_build_only
def test_memory_stays_bounded_when_many_ask_for_the_largest_picture(store):
    with serving(store) as server, ThreadPoolExecutor(12) as pool:
        path = slice_path(LARGEST | {"center": (0, 0, 0)})
        assert all(size > 3 * 4096 * 4096 for size in pool.map(lambda _: len(server.get(path)), range(12)))
        assert server.figure("status", "VmHWM") < 280 << 10


@plain_build_only
def test_the_cache_is_used_and_stays_within_its_limit(tmp_path):
    store = make_store(tmp_path, noise((248, 248, 400, 3)))
    view = {"right": (4, 0, 0), "down": (0, 4, 0), "size": (62, 62)}
    with serving(store, "--cache", "8M") as server:
        for z in [*range(0, 400, 16)] * 2 + [384] * 10:
            picture = server.slice(view | {"center": (124, 124, z)})
        assert server.figure("status", "VmHWM") < 36 << 10
        os.truncate(next(store.glob("*/*.extents")), 0)
        assert (server.slice(view | {"center": (124, 124, 384)}) == picture).all()
        assert b"is missing" in server.get(slice_path(view | {"center": (124, 124, 0)}), 500)


def test_a_damaged_extent_gets_500_every_time_and_spoils_no_other(tmp_path):
    store = make_store(tmp_path, VOXELS)
    with open(next(store.glob("*/*.extents")), "r+b") as stripe:
        stripe.write(b"damage")
    with serving(store) as server:
        for _ in range(2):
            assert b"extent 0,0,0 " in server.get(slice_path(OBLIQUE), 500)
        elsewhere = OBLIQUE | {"center": (50, 50, 30), "size": (20, 20)}
        assert is_right(server.slice(elsewhere), elsewhere)


def test_a_port_in_use_is_reported(server, store):
    assert f"port {server.port}" in run(SLICE, "serve", store, "--port", server.port, status=1).stderr


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_ends_it_while_clients_wait(store, how):
    with serving(store, "--cap-processes", "2") as server, contextlib.ExitStack() as clients:
        children = server.children()
        for _ in range(6):
            clients.enter_context(send_request(server, slice_path(LARGEST | {"size": (2048, 1024)}))).recv(1)
        server.process.send_signal(how)
        assert server.process.wait(60) == 0
    assert children
    wait_until(lambda: not any(open_stripes(pid) for pid in children))


def open_stripes(pid):
    """The folders of the stripes that a process has open."""
    folders = set()
    with contextlib.suppress(OSError):
        for descriptor in Path(f"/proc/{pid}/fd").iterdir():
            with contextlib.suppress(OSError):
                if descriptor.readlink().suffix == ".extents":
                    folders.add(descriptor.readlink().parent.name)
    return folders


@pytest.fixture
def storage_map(tmp_path):
    (tmp_path / "storage.cnf").write_text("""configuration {
        processes: A ("user"); B ("localhost"); C ("localhost");
        threads: "Main" (A); "Storage[0]" (B); "Storage[1]" (C);
    };""")
    return tmp_path / "storage.cnf"


def test_each_storage_process_opens_only_its_own_folder(store, storage_map):
    with serving(store, "--cap-config", storage_map) as server:
        assert is_right(server.slice(OBLIQUE))
        assert not open_stripes(server.process.pid)
        assert sorted(list(open_stripes(pid)) for pid in server.children()) == [["disk0"], ["disk1"]]


def test_it_serves_again_by_itself_after_a_storage_process_is_killed(store, storage_map):
    with serving(store, "--cap-config", storage_map) as server:
        for path in [slice_path(OBLIQUE), slice_path(OBLIQUE, "png"), "/value?at=40,0,0", "/value?at=0,0,0"]:
            right = server.get(path)
            victims = wait_until(lambda: [pid for pid in server.children() if open_stripes(pid)])
            for victim in victims:
                os.kill(victim, signal.SIGSTOP)
            with contextlib.closing(server.connect()) as waiting:
                waiting.request("GET", path)
                server.json("/info")
                for victim in victims:
                    os.kill(victim, signal.SIGKILL)
                answer = waiting.getresponse().read()
            assert (decode(answer) == decode(right)).all() if ".png" in path else answer == right
            assert is_right(server.slice(OBLIQUE))
        assert not open_stripes(server.process.pid)


def test_a_temporary_store_outlives_its_storage_process_too(store, tmp_path):
    (tmp_path / "apart.cnf").write_text(
        'configuration { processes: A ("user"); B ("localhost"); threads: "Storage[0]" (B); "Packer[*]" (B); };')
    with serving(store.parent / "volume.nii", "--cap-config", tmp_path / "apart.cnf") as server:
        victim, = server.children()
        os.kill(victim, signal.SIGKILL)
        assert is_right(server.slice(OBLIQUE, "png"))
        assert server.children() not in ([], [victim])
