"""Downloads, from a server on the loopback interface that stands in for every mirror."""

import gzip
import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

from keenfit import InputError, load_dataset
from keenfit.data.images.catalogue import PUBLISHED, Published
from keenfit.data.images.idx_folder import USUAL_NAMES

ARRAYS = {"image": np.arange(12, dtype="u1").reshape(3, 2, 2), "label": np.array([7, 2, 1], "u1")}


class Mirrors(BaseHTTPRequestHandler):
    """The first part of the path says how the mirror behaves."""

    def do_GET(self):
        _, kind, name = self.path.split("/")
        self.server.asked.append(kind)
        if kind == "gone":
            return self.send_error(404)
        content = self.server.files[name.removesuffix(".gz")]
        packed = gzip.compress(content)
        body = {
            "repacked": gzip.compress(content, 0, mtime=1),
            "unpacked": content,
            "altered": gzip.compress(content[:-1] + b"\xff"),
            "portal": b"<html>Please sign in</html>",
            "truncated": packed[:-9],
        }.get(kind, packed)
        self.send_response(200)
        if kind != "unsized":
            self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:10] if kind == "dropped" else body)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def server(monkeypatch, tmp_path, idx_bytes):
    with HTTPServer(("127.0.0.1", 0), Mirrors) as server:
        server.files = {name: idx_bytes(ARRAYS[role]) for (_, role), name in USUAL_NAMES.items()}
        server.asked, server.url = [], f"http://127.0.0.1:{server.server_port}"
        sums = {key: hashlib.sha256(server.files[name]) for key, name in USUAL_NAMES.items()}

        def publish(*kinds):
            mirrors = tuple(f"{server.url}/{kind}/" for kind in kinds)
            checksums = {key: digest.hexdigest() for key, digest in sums.items()}
            monkeypatch.setitem(PUBLISHED, "mnist", Published(mirrors, checksums))

        server.publish = publish
        publish("good")
        monkeypatch.setenv("KEENFIT_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("KEENFIT_MIRROR", raising=False)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def cached(tmp_path):
    return sorted(path for path in tmp_path.rglob("*") if path.is_file())


@pytest.mark.parametrize("kind", ["good", "repacked", "unpacked", "unsized"])
def test_it_downloads_once_whatever_the_wrapper(server, tmp_path, kind):
    server.publish(kind, "gone")
    for _ in range(2):
        data = load_dataset("mnist")
        assert data.X_train.ravel().tolist() == list(range(12))
        assert data.y_test.tolist() == [7, 2, 1]
    assert server.asked == [kind] * 4
    assert {path.name: path.read_bytes() for path in cached(tmp_path)} == server.files


@pytest.mark.parametrize(
    ("kind", "reason"),
    [
        ("gone", "404"),
        ("altered", "wrong checksum"),
        ("portal", "wrong checksum"),
        ("truncated", "ended before"),
        ("dropped", "IncompleteRead"),
    ],
)
def test_a_bad_mirror_leaves_nothing_and_the_next_is_tried(server, tmp_path, kind, reason):
    server.publish(kind)
    with pytest.raises(InputError, match=f"Cannot download mnist .*/{kind}/.*{reason}.*folder="):
        load_dataset("mnist")
    assert cached(tmp_path) == []
    server.publish(kind, "good")
    assert load_dataset("mnist").y_train.tolist() == [7, 2, 1]


def test_only_a_damaged_file_is_fetched_again(server, tmp_path):
    load_dataset("mnist")
    cached(tmp_path)[-1].write_bytes(server.files["train-labels-idx1-ubyte"][:-1] + b"\x09")
    assert load_dataset("mnist").y_train.tolist() == [7, 2, 1]
    assert len(server.asked) == 5


def test_one_split_fetches_two_files(tmp_path):
    load_dataset("mnist", split="test")
    assert [path.name[:4] for path in cached(tmp_path)] == ["t10k"] * 2


def test_the_user_can_name_a_mirror(server, monkeypatch):
    monkeypatch.setenv("KEENFIT_MIRROR", f"{server.url}/gone {server.url}/repacked")
    load_dataset("mnist", split="test")
    assert server.asked == ["gone", "repacked"] * 2


def test_a_named_folder_is_never_topped_up(server, tmp_path):
    with pytest.raises(InputError, match="no file of train images"):
        load_dataset("mnist", tmp_path)
    assert server.asked == []


def test_a_cache_that_cannot_be_written(tmp_path):
    (tmp_path / "cache").write_text("a file in the folder's place")
    with pytest.raises(InputError, match="Set KEENFIT_CACHE"):
        load_dataset("mnist")
