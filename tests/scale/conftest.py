"""An S3 server and a Dask cluster, on loopback, with dummy credentials and no cloud look-up."""

import logging
import os
import secrets
from threading import Thread

import pytest

from rollscope.db.remote.clients import forget_clients

SETTINGS = {
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_ACCESS_KEY_ID": "dummy-id",
    "AWS_SECRET_ACCESS_KEY": "dummy-secret",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    "no_proxy": "127.0.0.1",
}
DENIED = b"<Error><Code>AccessDenied</Code><Message>Access Denied</Message></Error>"


class Gate:
    """Stands before the server, notes what is fetched, and can refuse or break off."""

    def __init__(self, app):
        self._app, self.fetched, self.fault = app, [], lambda method, path: None

    def __call__(self, environ, respond):
        method, path = environ["REQUEST_METHOD"], environ["PATH_INFO"]
        if (fault := self.fault(method, path)) == "refuse":
            respond("403 Forbidden", [("Content-Type", "application/xml")])
            return [b"" if method == "HEAD" else DENIED]
        if fault == "drop":
            environ["werkzeug.socket"].shutdown(2)
        body = b"".join(self._app(environ, respond)) if not fault else b""
        if method == "GET" and path.count("/") > 1:
            self.fetched.append((path, len(body)))
        return [body]


class Bucket:
    def __init__(self, client, gate):
        self.client, self.gate, self.name = client, gate, f"runs-{secrets.token_hex(4)}"
        self.url = f"s3://{self.name}"
        client.create_bucket(Bucket=self.name)

    def put(self, key, data):
        self.client.put_object(Bucket=self.name, Key=key, Body=data)
        return f"{self.url}/{key}"

    def put_folder(self, folder, key):
        for path in filter(lambda it: it.is_file(), folder.rglob("*")):
            self.put(f"{key}/{path.relative_to(folder)}", path.read_bytes())
        return f"{self.url}/{key}"

    def fetched(self):
        """Since it was last asked: each object's name, and the bytes of it."""
        found, self.gate.fetched = self.gate.fetched, []
        return [(path.rpartition("/")[2], size) for path, size in found]


@pytest.fixture(scope="session")
def s3_server():
    pytest.importorskip("s3fs")
    moto = pytest.importorskip("moto.moto_server.werkzeug_app")
    from werkzeug.serving import make_server

    logging.getLogger("werkzeug").disabled = True
    gate = Gate(moto.DomainDispatcherApplication(moto.create_backend_app))
    server = make_server("127.0.0.1", 0, gate, threaded=True)
    Thread(target=server.serve_forever, daemon=True).start()
    yield SETTINGS | {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{server.server_port}"}, gate
    server.shutdown()


def use(settings, patch):
    for name in [it for it in os.environ if it.startswith(("AWS_", "FSSPEC_"))]:
        patch.delenv(name)
    for name, value in settings.items():
        patch.setenv(name, value)


@pytest.fixture
def bucket(s3_server, monkeypatch):
    import boto3

    settings, gate = s3_server
    use(settings, monkeypatch)
    monkeypatch.setattr("rollscope.db.remote.clients._ATTEMPTS", 1)
    forget_clients()
    gate.fetched, gate.fault = [], lambda method, path: None
    return Bucket(boto3.client("s3"), gate)


@pytest.fixture(scope="module")
def cluster(s3_server):
    distributed = pytest.importorskip("distributed")
    with pytest.MonkeyPatch.context() as patch:
        use(s3_server[0], patch)
        # Its scheduler serves HTTP even with no dashboard, so that gets an address too.
        with distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            silence_logs=logging.CRITICAL,
        ) as started:  # fmt: skip
            yield started
