import errno
import hashlib
import shutil
import socket
import ssl
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from loopback import Server

from prognosig.catalogue.datasets import Named, data_set
from prognosig.compendium.reproduce import _prepare
from prognosig.errors import InputError, SourceUnavailable
from prognosig.io import download
from prognosig.io.atomic import replacing
from prognosig.io.formats import read_gmt
from prognosig.io.registry import Source, sources

CONTENT = b"gene,value\n" * 20000
SOURCE = Source("folder/file.csv", "unused", hashlib.sha256(CONTENT).hexdigest())


@pytest.fixture
def server(tmp_path, monkeypatch, empty_cache, no_pauses):
    (tmp_path / "site/folder").mkdir(parents=True)
    (tmp_path / "site/folder/file.csv").write_bytes(CONTENT)
    with Server(tmp_path / "site") as server:
        monkeypatch.setenv("PROGNOSIG_BASE_URL", server.url)
        yield server


def files_in(folder):
    return [path.name for path in folder.rglob("*") if path.is_file()]


def test_a_file_is_downloaded_once_and_again_if_its_copy_is_damaged(server):
    path = SOURCE.fetch()
    assert SOURCE.fetch().read_bytes() == CONTENT
    assert len(server.requests) == 1
    path.write_bytes(CONTENT[:-1])
    assert SOURCE.fetch().read_bytes() == CONTENT


def test_the_mirror_comes_before_the_network_if_its_hash_is_right(server, monkeypatch, tmp_path):
    (tmp_path / "mirror/folder").mkdir(parents=True)
    (tmp_path / "mirror/folder/file.csv").write_bytes(CONTENT)
    monkeypatch.setenv("PROGNOSIG_MIRROR", str(tmp_path / "mirror"))
    SOURCE.fetch().unlink()
    assert not server.requests
    (tmp_path / "mirror/folder/file.csv").write_bytes(b"other")
    assert SOURCE.fetch().read_bytes() == CONTENT
    assert server.requests


@pytest.mark.parametrize("fault", ["cut", "html", 403, 404, 429, 503])
def test_a_passing_fault_is_retried(server, fault):
    server.faults["file.csv"] = [fault, fault]
    assert SOURCE.fetch().read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("fault", "message", "tries"),
    [
        ("cut", "cut short", 4),
        ("html", "SHA-256", 4),
        (500, "answered 500", 4),
        (403, "answered 403", 4),
        (404, "not found", 4),
    ],
)
def test_a_lasting_fault_is_named_and_leaves_nothing_behind(
    server, empty_cache, fault, message, tries
):
    server.faults["file.csv"] = [fault] * tries
    with pytest.raises(SourceUnavailable, match=rf"folder/file\.csv.*{message}.*PROGNOSIG_MIRROR"):
        SOURCE.fetch()
    assert (len(server.requests), files_in(empty_cache)) == (tries, [])
    assert SOURCE.fetch().read_bytes() == CONTENT


def test_a_stalled_transfer_times_out_and_is_retried(server, monkeypatch):
    monkeypatch.setattr(download, "READ_SECONDS", 0.3)
    server.faults["file.csv"] = ["stall"]
    assert SOURCE.fetch().read_bytes() == CONTENT


def test_no_network_is_learned_without_a_pause(empty_cache, no_pauses):
    with pytest.raises(SourceUnavailable, match="no connection"):
        SOURCE.fetch()
    assert no_pauses == []


def test_a_downloaded_file_is_as_readable_to_others_as_any_new_file(server, tmp_path):
    (tmp_path / "plain").touch()
    assert SOURCE.fetch().stat().st_mode == (tmp_path / "plain").stat().st_mode


def test_a_full_disk_is_named_and_the_next_run_succeeds(server, empty_cache, monkeypatch):
    def fill(url, scratch, *_):
        scratch.write_bytes(b"part")
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(download, "_transfer", fill)
        with pytest.raises(SourceUnavailable, match=r"No space left.*PROGNOSIG_CACHE"):
            SOURCE.fetch()
    assert files_in(empty_cache) == []
    assert SOURCE.fetch().read_bytes() == CONTENT


def test_a_proxy_is_used(server, monkeypatch):
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", server.url)
    SOURCE.fetch()
    assert server.requests == [f"{server.url}/folder/file.csv"]


def test_runs_at_once_do_not_corrupt_the_cache(server, empty_cache):
    with ThreadPoolExecutor(6) as pool:
        assert set(pool.map(lambda _: SOURCE.fetch().read_bytes(), range(6))) == {CONTENT}
    assert files_in(empty_cache) == ["file.csv"]


def test_a_failed_write_keeps_the_old_file(tmp_path):
    target = tmp_path / "result.csv"
    target.write_text("old")
    with pytest.raises(ZeroDivisionError), replacing(target) as scratch:
        scratch.write_text("half")
        raise ZeroDivisionError
    assert (target.read_text(), files_in(tmp_path)) == ("old", ["result.csv"])


def test_every_source_is_pinned_and_credited():
    for source in sources().values():
        assert len(source.sha256) == 64
        assert source.url.startswith("https://")
        assert source.licence
        assert source.citation


def test_gmt_padding_is_ignored_and_a_line_without_tabs_is_named(tmp_path):
    path = tmp_path / "sets.gmt"
    path.write_text("one\tna\tA\tB\t\t\n\ntwo\t\tC\n")
    assert read_gmt(path) == {"one": ["A", "B"], "two": ["C"]}
    path.write_text("one\tna\tA\ntwo,na,B\n")
    with pytest.raises(InputError, match="line 2"):
        read_gmt(path)


def test_one_time_out_is_passed_over_in_connecting_and_in_waiting(server, monkeypatch):
    connect, failures = socket.socket.connect, [TimeoutError("timed out")]

    def slow_once(self, address):
        if failures:
            raise failures.pop()
        connect(self, address)

    monkeypatch.setattr(socket.socket, "connect", slow_once)
    monkeypatch.setattr(download, "READ_SECONDS", 0.2)
    server.faults["file.csv"] = ["silent"]
    assert SOURCE.fetch().read_bytes() == CONTENT
    assert not failures


def test_a_dead_server_is_soon_given_up_and_a_refusing_one_is_not_waited_for(
    server, monkeypatch, no_pauses
):
    with pytest.raises(SourceUnavailable, match="not found"):
        data_set("compact").prepare()
    assert 0 < sum(no_pauses) < 30
    tried = []

    def refuse(self, address):
        tried.append(address)
        raise ConnectionRefusedError

    monkeypatch.setattr(socket.socket, "connect", refuse)
    with pytest.raises(SourceUnavailable, match="no connection"):
        data_set("compact").prepare()
    assert len(tried) == 4


def test_one_missing_file_does_not_turn_a_run_to_simulated_data(
    seeded_cache, tmp_path, monkeypatch
):
    cache = seeded_cache(tmp_path / "cache")
    (cache / "downloads" / sources()["nki"].path).unlink()
    monkeypatch.setattr(Named, "__call__", lambda self: None)  # parsing is tested elsewhere
    monkeypatch.setenv("PROGNOSIG_CACHE", str(cache))
    monkeypatch.delenv("PROGNOSIG_MIRROR", raising=False)
    chosen, missing = _prepare(None, "")
    assert chosen == "compact"
    assert sources()["nki"].path in missing


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")
def test_an_untrusted_certificate_is_named(tmp_path, monkeypatch, empty_cache):
    pem = tmp_path / "own.pem"
    make = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=own"
    subprocess.run(
        [*make.split(), "-keyout", f"{pem}.key", "-out", pem], check=True, capture_output=True
    )
    context, server = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), Server(tmp_path)
    context.load_cert_chain(pem, f"{pem}.key")
    server.socket = context.wrap_socket(server.socket, server_side=True)
    monkeypatch.setenv("PROGNOSIG_BASE_URL", server.url.replace("http", "https"))
    with server, pytest.raises(SourceUnavailable, match=r"certificate.*REQUESTS_CA_BUNDLE"):
        SOURCE.fetch()


def test_a_failing_proxy_is_named(server, monkeypatch):
    server.faults["file.csv"] = [407]
    with pytest.raises(SourceUnavailable, match="proxy"):
        SOURCE.fetch()
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{closed.getsockname()[1]}")
        with pytest.raises(SourceUnavailable, match="proxy"):
            SOURCE.fetch()
