import gzip
import hashlib
import io
import socket
import tarfile
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import huggingface_hub
import pytest
from huggingface_hub import constants

from hatezoo.data import cache, download, hub
from hatezoo.data.cache import RemoteFile, cache_dir, fetch, find_local, is_offline
from hatezoo.errors import HatezooWarning, UnavailableError
from hatezoo.preprocessing.vectors.catalogue import announce_downloads

BODY = b"hello\n"
SHA256 = "5891b5b522d5df086d0ff0b110fbd9d21bb4fc7163af34d08286a2e846f6be03"
MD5 = "md5:b1946ac92492d2347c6235b4d2611184"
GIT = "git:ce013625030ba8dba906f756967f9e9ca394464a"  # From `git hash-object`.


def reply(body=BODY, status=200, headers=None):
    return status, {"Content-Length": len(body)} if headers is None else headers, body


CUT = reply(b"hel", headers={"Content-Length": 6})


class Scripted(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        self.server.asked.append((self.headers["Range"], self.headers["If-Range"]))
        status, headers, body = self.server.replies.pop(0)
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *args):
        pass


@pytest.fixture
def server(folders, monkeypatch):
    """A loopback server that gives its `replies` in turn, and its one `remote` file."""
    monkeypatch.delenv("HATEZOO_OFFLINE")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(download, "RETRY_DELAYS", (0, 0))
    monkeypatch.setattr(download, "CHUNK_BYTES", 1)
    with HTTPServer(("127.0.0.1", 0), Scripted) as http:
        http.replies, http.asked, http.requests = [], [], 0
        http.remote = RemoteFile("toy/a.txt", f"http://127.0.0.1:{http.server_port}/a", SHA256)
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        yield http
        http.shutdown()


def files_under(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def test_a_file_is_downloaded_once_and_quietly(server, capsys):
    server.replies = [reply()]
    assert fetch(server.remote) == fetch(server.remote) == cache_dir() / "toy/a.txt"
    assert [path.read_bytes() for path in files_under(cache_dir())] == [BODY]
    assert server.requests == 1
    assert capsys.readouterr() == ("", "Downloading toy/a.txt (6 bytes)\n")


def test_a_compressed_transfer_is_decoded(server):
    content = BODY * 1000
    packed = gzip.compress(content)
    headers = {"Content-Encoding": "gzip", "Content-Length": len(packed)}
    server.replies = [reply(packed, headers=headers)]
    remote = replace(server.remote, sha256=hashlib.sha256(content).hexdigest())
    assert fetch(remote).read_bytes() == content


@pytest.mark.parametrize("fault", [CUT, reply(b"hullo\n"), reply(status=503)])
def test_a_transient_error_is_retried(server, fault):
    server.replies = [fault, fault, reply()]
    assert fetch(server.remote).read_bytes() == BODY


@pytest.mark.parametrize(
    ("fault", "changes", "reason", "requests"),
    [
        (CUT, {}, "broke off", 3),
        (CUT, {"sha256": None}, "broke off", 3),
        (reply(b"hel", headers={}), {"sha256": None, "size": 6}, "not the published", 3),
        (reply(b"hullo\n"), {}, "not the published", 3),
        (reply(b"no archive"), {"member": "a.txt"}, "not the published", 3),
        (reply(status=404), {}, "answered 404", 1),
    ],
)
def test_a_failed_download_leaves_nothing(server, fault, changes, reason, requests):
    server.replies = [fault] * 3
    with pytest.raises(UnavailableError, match=reason):
        fetch(replace(server.remote, **changes))
    assert server.requests == requests
    assert files_under(cache_dir()) == []


def test_an_unreachable_server_is_tried_once(server, capsys):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}/a"
        with pytest.raises(UnavailableError, match="cannot be reached"):
            fetch(replace(server.remote, url=url))
    assert "again" not in capsys.readouterr().err


def part(start, stop, version=None):
    """A server's answer to a Range, which breaks off at `stop`."""
    headers = {"Content-Range": f"bytes {start}-5/6", "Content-Length": 6 - start}
    return reply(BODY[start:stop], 206, headers | ({"ETag": version} if version else {}))


def cut(body, **headers):
    return reply(body, headers={"Content-Length": 6, **headers})


DATE = "Mon, 01 Jan 2024 00:00:00 GMT"
WHOLE = (None, None)


def test_a_connect_timeout_is_retried(server, monkeypatch):
    connect, faults = socket.socket.connect, [TimeoutError, TimeoutError]

    def time_out_twice(self, address):
        if faults:
            raise faults.pop()
        connect(self, address)

    monkeypatch.setattr(socket.socket, "connect", time_out_twice)
    server.replies = [reply()]
    assert (fetch(server.remote).read_bytes(), faults) == (BODY, [])


def test_a_download_resumes_for_as_long_as_it_advances(server):
    server.replies = [cut(b"h"), *(part(start, start + 1) for start in range(1, 6))]
    assert fetch(server.remote).read_bytes() == BODY
    assert server.asked == [WHOLE, *((f"bytes={start}-", None) for start in range(1, 6))]


@pytest.mark.parametrize(
    ("replies", "asked"),
    [
        ([cut(b"hel", ETag='"1"'), part(3, 6, '"1"')], [("bytes=3-", '"1"')]),
        ([cut(b"hel", ETag='W/"1"', **{"Last-Modified": DATE}), part(3, 6)], [("bytes=3-", DATE)]),
        ([cut(b"old"), reply()], [WHOLE]),
        ([cut(b"old", ETag='"1"'), reply()], [("bytes=3-", '"1"')]),
        ([cut(b"old", ETag='"1"'), part(3, 6, '"2"'), reply()], [("bytes=3-", '"1"'), WHOLE]),
        ([cut(b"hel", ETag='"1"'), part(2, 6), reply()], [("bytes=3-", '"1"'), WHOLE]),
        ([cut(b"hel", ETag='"1"'), reply(b"", 416), reply()], [("bytes=3-", '"1"'), WHOLE]),
    ],
)
def test_without_a_digest_only_the_same_version_is_resumed(server, replies, asked):
    server.replies = list(replies)
    assert fetch(replace(server.remote, sha256=None)).read_bytes() == BODY
    assert server.asked == [WHOLE, *asked]


def test_a_resumed_file_is_verified_whole(server):
    server.replies = [cut(b"hul"), part(3, 6), reply()]
    assert fetch(server.remote).read_bytes() == BODY
    assert server.asked == [WHOLE, ("bytes=3-", None), WHOLE]


def test_a_later_run_resumes_a_large_download(server, monkeypatch, capsys):
    monkeypatch.setattr(download, "MIN_BYTES_TO_RESUME", 3)
    server.replies = [cut(b"hel", ETag='"1"'), *[reply(status=503)] * 2, part(3, 6)]
    with pytest.raises(UnavailableError, match="answered 503"):
        fetch(server.remote)
    assert find_local(server.remote.name) is None
    [kept] = files_under(cache_dir())
    assert kept.match("toy/a.txt.*.partial")
    assert f"Kept 3 bytes in {kept}." in capsys.readouterr().err

    path = fetch(server.remote)
    assert (path.read_bytes(), files_under(cache_dir())) == (BODY, [path])
    assert server.asked[-1] == ("bytes=3-", '"1"')


@pytest.fixture
def own_hub(server, monkeypatch):
    """Hugging Face's client, aimed at the loopback server."""
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    # With telemetry on, it makes a request of its own to the endpoint.
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    monkeypatch.setattr(constants, "ENDPOINT", server.remote.url)
    monkeypatch.setattr(huggingface_hub, "hf_hub_url", lambda *_: server.remote.url)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", lambda *_: pytest.fail("downloaded"))
    return server


@pytest.mark.parametrize(
    ("status", "code", "message"),
    [
        (404, "EntryNotFound", "^a/b has no c.json on Hugging Face"),
        (401, "RepoNotFound", "no repository a/b that you may read"),
        (403, "GatedRepo", "no repository a/b that you may read"),
        (503, "", "answered 503"),
    ],
)
def test_a_hub_http_error_is_not_reported_as_a_network_error(own_hub, status, code, message):
    own_hub.replies = [reply(b"", status, {"X-Error-Code": code, "Content-Length": 0})]
    with pytest.raises(UnavailableError, match=message) as error:
        hub.hub_file("a/b", "c.json", "use a folder")
    assert str(error.value).endswith(", or use a folder.")
    assert "network" not in str(error.value)


@pytest.mark.parametrize(("fault", "tries"), [(TimeoutError, 3), (ConnectionRefusedError, 1)])
def test_the_hub_is_asked_again_only_after_a_timeout(own_hub, monkeypatch, fault, tries):
    addresses = []

    def fail(self, address):
        addresses.append(address)
        raise fault

    monkeypatch.setattr(socket.socket, "connect", fail)
    with pytest.raises(UnavailableError, match="Connect to the network, or use a folder"):
        hub.hub_file("a/b", "c.json", "use a folder")
    assert addresses == [own_hub.server_address] * tries


def test_offline_says_how_to_supply_the_file(server, monkeypatch):
    monkeypatch.setenv("HATEZOO_OFFLINE", "1")
    with pytest.raises(UnavailableError) as error:
        fetch(server.remote)
    assert f"Save {server.remote.url} as {cache_dir() / 'toy/a.txt'}" in str(error.value)
    assert server.requests == 0


def test_a_cache_that_cannot_be_made_is_named(server, put):
    put(cache_dir(), "a file in the folder's place")
    with pytest.raises(UnavailableError, match="Cannot write"):
        fetch(server.remote)


def test_only_the_member_of_an_archive_is_kept(server):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for name, content in [("gold/b.txt", b"other"), ("gold/a.txt", BODY)]:
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    server.replies = [reply(packed.getvalue())]
    path = fetch(replace(server.remote, member="a.txt"))
    assert path.read_bytes() == BODY
    assert files_under(cache_dir()) == [path]


@pytest.mark.parametrize("digest", [MD5, GIT])
@pytest.mark.parametrize("sha256", [None, "0" * 64])
def test_one_accepted_digest_is_enough(tmp_path, put, sha256, digest):
    remote = RemoteFile("a", "", sha256, digests=(digest,))
    assert remote.matches(put(tmp_path / "a", BODY))
    assert not remote.matches(put(tmp_path / "a", b"hullo\n"))


def test_the_data_folder_comes_first(server, folders, put):
    assert find_local("toy/a.txt") is None
    own, _ = (put(folder / "toy/a.txt", BODY) for folder in folders)
    assert fetch(server.remote) == find_local("toy/a.txt") == own


def test_a_damaged_copy_in_the_data_folder_is_left_alone(server, folders, put):
    own = put(folders[0] / "toy/a.txt", b"hel")
    server.replies = [reply()]
    with pytest.warns(HatezooWarning, match="not the published file"):
        assert fetch(server.remote).read_bytes() == BODY
    assert own.read_bytes() == b"hel"


def test_a_damaged_cached_file_is_replaced_only_by_a_verified_one(server, put):
    cached = put(cache_dir() / "toy/a.txt", b"hel")
    server.replies = [reply(status=404), reply()]
    with pytest.raises(UnavailableError, match="cut or altered"):
        fetch(server.remote)
    assert cached.read_bytes() == b"hel"
    assert fetch(server.remote).read_bytes() == BODY


@pytest.fixture
def hashed(monkeypatch):
    """The names of the files that are read to be hashed, where every file counts as large."""
    names, open_file = [], Path.open

    def spy(path, mode="r", *args, **options):
        if mode == "rb" and path.parent.name != "digests":
            names.append(path.name)
        return open_file(path, mode, *args, **options)

    monkeypatch.setattr(cache, "LARGE_FILE", 1)
    monkeypatch.setattr(Path, "open", spy)
    return names


def test_a_download_is_hashed_once_for_its_check_and_its_fingerprint(server, hashed):
    server.replies = [reply()]
    remote = replace(server.remote, sha256=None, digests=(MD5,))
    assert fetch(remote) == fetch(remote)
    assert cache.file_digests(fetch(remote))["sha256"] == SHA256
    assert len(hashed) == 1


def test_what_a_killed_run_left_is_named(server, put, capsys):
    left = put(cache_dir() / "toy/a.txt.0123abcd.downloading", b"hel")
    server.replies = [reply()]
    assert (fetch(server.remote).read_bytes(), left.read_bytes()) == (BODY, b"hel")
    assert str(left) in capsys.readouterr().err


def test_the_size_of_the_missing_vectors_is_said_first(server, folders, put, capsys):
    put(folders[0] / "vectors/glove.twitter.27B.100d.txt", "cat 1 2")
    announce_downloads(["glove-twitter-100", "minilm"])
    assert capsys.readouterr().err == ""
    announce_downloads(["glove-twitter-100", "word2vec-google-news-300", "fasttext-wiki-en-300"])
    assert "about 11.7 GB" in capsys.readouterr().err


def test_a_large_file_is_hashed_again_only_when_it_changes(folders, put, hashed):
    own, remote = put(folders[0] / "a", BODY), RemoteFile("a", "", SHA256)
    assert fetch(remote) == fetch(remote) == own
    assert len(hashed) == 1
    assert files_under(folders[0]) == [own]
    own.write_bytes(b"hel")
    with pytest.raises(UnavailableError, match="cut or altered"):
        fetch(remote)


@pytest.mark.parametrize(("value", "offline"), [("1", 1), ("True", 1), ("0", 0), ("", 0)])
def test_is_offline(monkeypatch, value, offline):
    monkeypatch.setenv("HATEZOO_OFFLINE", value)
    assert is_offline() == offline


def test_the_default_cache_is_the_users(monkeypatch):
    monkeypatch.delenv("HATEZOO_CACHE")
    assert cache_dir().is_absolute()
    assert "hatezoo" in cache_dir().parts
