import hashlib
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from jaxfs.data import load, loading, registry

HEADER = b"@relation r\n@attribute a numeric\n@attribute y {p,q}\n@data\n"
FILES = {"toy-train.arff": HEADER + b"1,p\n2,q\n", "toy-test.arff": HEADER + b"3,q\n"}


@pytest.fixture
def server(monkeypatch, tmp_path):
    """A local source for a set named toy, whose cache is the test's folder."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            name = self.path.removeprefix("/a%2Bb/")
            local.requests.append(name)
            self.send_response(200 if name in local.files else 404)
            self.send_header("Content-Length", str(len(FILES[name])))
            self.end_headers()
            self.wfile.write(local.files.get(name, FILES[name]))

        def log_message(self, *details):
            pass

    local = HTTPServer(("127.0.0.1", 0), Handler)
    local.files, local.requests = dict(FILES), []
    sources = tuple(
        registry.Source(f"uci/{name}", f"a+b/{name}", hashlib.sha256(content).hexdigest())
        for name, content in FILES.items()
    )
    toy = registry.Benchmark("toy", "single-label", 3, 1, 2, 2, None, "", sources)
    monkeypatch.setattr(loading, "catalogue", lambda: {"toy": toy})
    monkeypatch.setattr(registry, "HOST", f"http://127.0.0.1:{local.server_port}")
    monkeypatch.setattr(registry.platformdirs, "user_cache_path", lambda name: tmp_path)
    monkeypatch.delenv("JAXFS_DATA", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    threading.Thread(target=local.serve_forever, args=(0.01,), daemon=True).start()
    yield local
    local.shutdown()
    local.server_close()


def test_a_set_is_downloaded_once_and_then_opens_no_connection(server, monkeypatch):
    assert load("toy").test.X.tolist() == [[3]]
    assert server.requests == list(FILES)
    monkeypatch.setattr(socket, "socket", lambda *args: pytest.fail("a socket was opened"))
    assert load("Toy").Y.tolist() == ["p", "q", "q"]
    assert loading.catalogue()["toy"].on_disk


@pytest.mark.parametrize("served", [HEADER, HEADER + b"4,q\n", None], ids=["cut", "hash", "404"])
def test_a_bad_download_is_refused_and_leaves_nothing(server, tmp_path, served):
    del server.files["toy-test.arff"]
    server.files |= {"toy-test.arff": served} if served else {}
    with pytest.raises(ValueError, match=r"Could not download toy.*JAXFS_DATA.*toy-test.arff as"):
        load("toy")
    assert list((tmp_path / "data").iterdir()) == []


def test_a_set_missing_from_the_named_folder_gives_instructions(server, tmp_path, monkeypatch):
    monkeypatch.setenv("JAXFS_DATA", str(tmp_path))
    with pytest.raises(ValueError, match=r"Unset JAXFS_DATA.*save http://127.*toy-train.arff"):
        load("toy")
    assert server.requests == []


def test_a_misspelt_name_gets_a_suggestion():
    with pytest.raises(ValueError, match="Did you mean 'emotions'"):
        load("emotoins")


def test_the_catalogue_and_the_loader_import_nothing_heavy():
    code = (
        "import sys; from jaxfs.data import catalogue, load; catalogue();"
        "print(*sorted({'jax', 'sklearn', 'pandas', 'pooch', 'h5py'} & sys.modules.keys()))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
