"""Real servers on loopback, started from the programs that `.ci/servers` installs."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from urllib.parse import quote

import pytest

HOST = "127.0.0.1"
ACCENT = "e" if sys.getfilesystemencoding() == "ascii" else "é"  # For paths and the environment.
PASSWORD = f"Zq7x@Wv3k/Jm9p:Hd2f%Tb5n #{ACCENT}?'\"\\"
S3_KEYS = {"AWS_ACCESS_KEY_ID": "tester", "AWS_SECRET_ACCESS_KEY": "Zq7x/Wv3k+Jm9p"}


def leaks(text):
    """The parts of a password that some text shows, in whatever encoding."""
    return [part for part in ("Zq7x", "Wv3k", "Jm9p", "Hd2f", "Tb5n") if part in text]


def needs(module, extra):
    return pytest.importorskip(module, reason=f'needs pip install ".[{extra}]"')


def program(name):
    found = shutil.which(name)
    if not found:
        pytest.skip(f"{name} is not on PATH. Run `.ci/servers DIR`, and put DIR/bin on PATH.")
    return found


def free_ports(count):
    with ExitStack() as stack:
        held = [stack.enter_context(socket.create_server((HOST, 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in held]


@contextmanager
def _running(command, folder, is_ready, stop, **options):
    log = folder / "log"
    with (
        log.open("w") as out,
        subprocess.Popen(command, stdout=out, stderr=out, cwd=folder, **options) as process,
    ):
        try:
            deadline = time.monotonic() + 120
            while not is_ready():
                assert process.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.1)
            yield
        finally:
            process.send_signal(stop)


class Postgres:
    def __init__(self, port):
        self.port = port

    def url(self, user="admin", password=PASSWORD, port=None, database="postgres"):
        login = f"{user}:{quote(password, safe='')}"
        return f"postgresql://{login}@{HOST}:{port or self.port}/{database}"

    def connect(self):
        return needs("adbc_driver_postgresql.dbapi", "databases").connect(
            self.url(), autocommit=True
        )

    def run(self, *statements):
        """As a superuser. Gives the last statement's rows."""
        with self.connect() as connection, connection.cursor() as cursor:
            for statement in statements:
                cursor.execute(statement)
            return cursor.fetchall() if cursor.description else None


@contextmanager
def postgres():
    needs("adbc_driver_postgresql", "databases")
    initdb, server, is_ready = map(program, ("initdb", "postgres", "pg_isready"))
    (port,) = free_ports(1)
    # PostgreSQL refuses to run as root, and pytest's own folders are closed to other users.
    user = {"user": "nobody"} if os.geteuid() == 0 else {}
    with tempfile.TemporaryDirectory(prefix="postgres-") as name:
        folder = Path(name)
        (folder / "password").write_text(PASSWORD, encoding="utf-8")
        for path in (folder, folder / "password") if user else ():
            shutil.chown(path, **user)
        options = "-D data -U admin -A scram-sha-256 --pwfile password -E UTF8 --no-locale -N"
        subprocess.run([initdb, *options.split()], cwd=folder, check=True, **user)
        probe = [is_ready, "-q", "-h", HOST, "-p", str(port)]
        command = [server, "-D", "data", "-F", "-h", HOST, "-p", str(port), "-k", ""]
        with _running(command, folder, lambda: not subprocess.call(probe), signal.SIGQUIT, **user):
            yield Postgres(port)


class S3:
    def __init__(self, port):
        self.port = port
        self.client = needs("boto3", "s3").client(
            "s3",
            endpoint_url=f"http://{HOST}:{port}",
            region_name="us-east-1",
            aws_access_key_id=S3_KEYS["AWS_ACCESS_KEY_ID"],
            aws_secret_access_key=S3_KEYS["AWS_SECRET_ACCESS_KEY"],
        )

    def environment(self, port=None):
        """Every setting is given, so that the client looks for none elsewhere."""
        return {
            **S3_KEYS,
            "AWS_ENDPOINT_URL": f"http://{HOST}:{port or self.port}",
            "AWS_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
            "AWS_MAX_ATTEMPTS": "1",
        }

    def put(self, key, content):
        self.client.put_object(Bucket="bucket", Key=key, Body=content)
        self.client.close()  # After an empty object, an older botocore hangs on that connection.
        return f"s3://bucket/{key}"

    def is_ready(self):
        from botocore.exceptions import BotoCoreError, ClientError

        with suppress(OSError, BotoCoreError, ClientError):
            socket.create_connection((HOST, self.port)).close()
            if not self.client.list_buckets()["Buckets"]:
                self.client.create_bucket(Bucket="bucket")
            return self.put("ready", b"ready")
        return False


@contextmanager
def s3():
    weed = program("weed")
    names = [f"{part}.port" for part in ("s3", "master", "volume", "filer")]
    names += [f"{name}.grpc" for name in names]
    ports = dict(zip(names, free_ports(len(names)), strict=True))
    keys = dict(zip(("accessKey", "secretKey"), S3_KEYS.values(), strict=True))
    identity = {"name": "tester", "credentials": [keys], "actions": ["Admin"]}
    store = S3(ports["s3.port"])
    with tempfile.TemporaryDirectory(prefix="s3-") as name, closing(store.client):
        folder = Path(name)
        (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        options = {
            **ports,
            "ip": HOST,
            "ip.bind": HOST,
            "dir": folder,
            "master.telemetry": "false",
            "master.peers": "none",  # Else it waits for an election.
            "master.volumeSizeLimitMB": 64,
            "volume.max": 30,
            "volume.minFreeSpace": 0,
            "filer.localSocket": folder / "filer.sock",
            "s3": "true",
            "s3.config": folder / "s3.json",
            "s3.localSocket": folder / "s3.sock",
            "s3.port.iceberg": 0,
        }
        command = [weed, "server", *(f"-{key}={value}" for key, value in options.items())]
        with _running(command, folder, store.is_ready, signal.SIGKILL, env={"TMPDIR": name}):
            yield store
    for name, port in ports.items():  # It takes no setting for where these go.
        Path(f"/tmp/seaweedfs-{name.partition('.')[0]}-grpc-{port}.sock").unlink(missing_ok=True)


class Relay:
    """Stands before a server and counts what it sends. After `limit` bytes it drops or hangs."""

    def __init__(self, port, limit=float("inf"), hang=False):
        self._target, self._limit, self._hang = port, limit, hang
        self._listener = socket.create_server((HOST, 0))
        self._sockets = [self._listener]
        self.port, self.sent = self._listener.getsockname()[1], 0
        self._accepting = threading.Thread(target=self._accept, daemon=True)
        self._accepting.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        _shut(self._listener)
        self._accepting.join()
        _shut(*self._sockets)
        for each in self._sockets:
            each.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                server = socket.create_connection((HOST, self._target))
                self._sockets += [client, server]
                for ends in ((client, server, False), (server, client, True)):
                    threading.Thread(target=self._pass, args=ends, daemon=True).start()

    def _pass(self, origin, target, is_answer):
        with suppress(OSError):
            while data := origin.recv(1 << 16):
                room = self._limit - self.sent if is_answer else len(data)
                self.sent += min(room, len(data)) * is_answer
                target.sendall(data[: min(room, len(data))])
                if room < len(data) and self._hang:
                    return
                if room < len(data):
                    break
        _shut(origin, target)


def _shut(*sockets):
    for each in sockets:
        with suppress(OSError):
            each.shutdown(socket.SHUT_RDWR)
