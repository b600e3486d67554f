"""Real servers, each started for the occasion and stopped by its process id."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import contextmanager, suppress
from pathlib import Path

import psycopg
import sqlalchemy


class NotInstalled(Exception):
    pass


def program(name, *folders):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"], *map(str, folders)])
    if found := shutil.which(name, path=path):
        return found
    raise NotInstalled(f"{name} is not installed")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, seconds=60, every=0.05):
    gives_up = time.monotonic() + seconds
    while not (outcome := condition()):
        if time.monotonic() > gives_up:
            raise TimeoutError(f"still not so after {seconds} s")
        time.sleep(every)
    return outcome


class Server:
    """A process that is ready once `port` accepts connections."""

    start_seconds = 300
    stop_signal = signal.SIGTERM

    def __init__(self, command, port, url, **options):
        self.command, self.port, self.url, self.options = list(map(str, command)), port, url, options

    def start(self):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self.process = subprocess.Popen(self.command, **quiet, **self.options)
        try:
            wait_until(self.is_ready, self.start_seconds)
        except BaseException:
            self.stop()
            raise
        return self

    def is_ready(self):
        if self.process.poll() is not None:
            raise RuntimeError(f"{self.command[0]} ended with status {self.process.returncode}")
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def stop(self):
        self.process.send_signal(self.stop_signal)
        self.process.wait()

    def restart(self):
        self.stop()
        self.start()

    __enter__ = start

    def __exit__(self, *_):
        self.stop()


class ServerGroup(Server):
    """A server behind a wrapper script, in a process group of its own that is stopped whole."""

    def __init__(self, command, port, url, **options):
        super().__init__(command, port, url, start_new_session=True, **options)

    def stop(self):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()


def redis(*options):
    """A Redis that keeps nothing on disk, so that a restart loses all its data."""
    port = free_port()
    command = [program("redis-server"), "--bind", "127.0.0.1", "--port", port, "--save", "", "--appendonly", "no"]
    return Server([*command, *options], port, f"redis://127.0.0.1:{port}/0")


class _Postgres(Server):
    stop_signal = signal.SIGINT

    def is_ready(self):
        try:
            return super().is_ready() and not psycopg.connect(self.url).close()
        except psycopg.OperationalError:
            return False


@contextmanager
def postgres(*settings):
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    initdb, server, port = program("initdb", *debian), program("postgres", *debian), free_port()
    with _folder_for_a_server() as options:
        setup = [initdb, "-D", "data", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"]
        subprocess.run(setup, check=True, capture_output=True, **options)
        command = [server, "-D", "data", "-p", port, "-h", "127.0.0.1", "-k", "", "-c", "shared_buffers=512MB"]
        command += [f"--{setting}" for setting in settings]
        with _Postgres(command, port, f"postgresql://postgres@127.0.0.1:{port}/postgres", **options) as running:
            yield running


@contextmanager
def scratch_database(server_url):
    name = f"kgbrief_{uuid.uuid4().hex}"
    with psycopg.connect(server_url, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    try:
        yield sqlalchemy.make_url(server_url).set(database=name).render_as_string(hide_password=False)
    finally:
        with psycopg.connect(server_url, autocommit=True) as connection:
            connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


@contextmanager
def oxigraph(files):
    binary, port = program("oxigraph"), free_port()
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([binary, "load", "-l", folder, "--lenient", "-f", *files], check=True, capture_output=True)
        subprocess.run([binary, "optimize", "-l", folder], check=True, capture_output=True)
        command = [binary, "serve-read-only", "-l", folder, "-b", f"127.0.0.1:{port}"]
        with Server(command, port, f"http://127.0.0.1:{port}/query") as running:
            yield running


@contextmanager
def pgbouncer(database_url):
    """A pooler in transaction mode before a database, with fewer server connections than kgbrief opens."""
    binary, port, target = program("pgbouncer", "/usr/sbin"), free_port(), sqlalchemy.make_url(database_url)
    login = f"user={target.username}" + (f" password={target.password}" if target.password else "")
    with _folder_for_a_server() as options:
        Path(options["cwd"], "pgbouncer.ini").write_text(
            f"[databases]\n* = host={target.host} port={target.port or 5432} {login}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_type = any\n"
            "pool_mode = transaction\ndefault_pool_size = 3\nserver_round_robin = 1\n"
        )
        url = f"postgresql://{target.username}@127.0.0.1:{port}/{target.database}"
        with Server([binary, "pgbouncer.ini"], port, url, **options) as running:
            yield running


def certificate_for_localhost(folder):
    """Write a key and a self-signed certificate, and return their paths."""
    key, certificate = Path(folder, "key.pem"), Path(folder, "certificate.pem")
    request = [program("openssl"), "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1"]
    request += ["-nodes", "-keyout", key, "-out", certificate]
    request += ["-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost"]
    subprocess.run(request, check=True, capture_output=True)
    return key, certificate


@contextmanager
def redis_with_tls():
    """Redis for `localhost` on TLS only. Its self-signed certificate is in the file `certificate`."""
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        key, certificate = certificate_for_localhost(folder)
        command = [program("redis-server"), "--bind", "127.0.0.1", "--port", 0, "--save", "", "--tls-port", port]
        command += ["--tls-key-file", key, "--tls-cert-file", certificate, "--tls-auth-clients", "no"]
        with Server(command, port, f"rediss://localhost:{port}/0") as running:
            running.certificate = certificate
            yield running


@contextmanager
def sentinel(master, name):
    """A Sentinel that watches the Redis `master` under `name`, and fails over after half a second."""
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "sentinel.conf").write_text(
            f"bind 127.0.0.1\nport {port}\nsentinel monitor {name} 127.0.0.1 {master.port} 1\n"
            f"sentinel down-after-milliseconds {name} 500\nsentinel failover-timeout {name} 3000\n"
        )
        command = [program("redis-server"), "sentinel.conf", "--sentinel"]
        with Server(command, port, f"sentinel://127.0.0.1:{port}", cwd=folder) as running:
            yield running


@contextmanager
def rabbitmq(consumer_timeout):
    """A RabbitMQ that closes a channel whose message is unacknowledged for `consumer_timeout` seconds."""
    # Debian's wrapper on the PATH would use the system's user and folders.
    binary = shutil.which("/usr/lib/rabbitmq/bin/rabbitmq-server") or program("rabbitmq-server")
    port, mapper_port = free_port(), free_port()
    mapper = Server([program("epmd"), "-address", "127.0.0.1", "-port", mapper_port], mapper_port, "")
    with tempfile.TemporaryDirectory() as folder, mapper:
        Path(folder, "plugins").write_text("[].")
        Path(folder, "rabbitmq.conf").write_text(
            f"listeners.tcp.1 = 127.0.0.1:{port}\ndistribution.listener.interface = 127.0.0.1\n"
            f"consumer_timeout = {consumer_timeout * 1000}\n"
        )
        # How often the timeout is checked, which is otherwise once a minute.
        Path(folder, "advanced.config").write_text("[{rabbit, [{channel_tick_interval, 500}]}].")
        env = {
            "HOME": folder,
            "ERL_EPMD_ADDRESS": "127.0.0.1",
            "ERL_EPMD_PORT": str(mapper_port),
            "RABBITMQ_NODENAME": f"kgbrief{port}@localhost",
            "RABBITMQ_DIST_PORT": str(free_port()),
            "RABBITMQ_CONF_ENV_FILE": f"{folder}/none",
            "RABBITMQ_CONFIG_FILE": f"{folder}/rabbitmq.conf",
            "RABBITMQ_ADVANCED_CONFIG_FILE": f"{folder}/advanced.config",
            "RABBITMQ_ENABLED_PLUGINS_FILE": f"{folder}/plugins",
            "RABBITMQ_MNESIA_BASE": f"{folder}/data",
            "RABBITMQ_LOG_BASE": f"{folder}/logs",
        }
        with Server([binary], port, f"amqp://127.0.0.1:{port}", env=os.environ | env, cwd=folder) as running:
            yield running


@contextmanager
def _folder_for_a_server():
    """Options of Popen, for a server that refuses to run as root."""
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)
        yield {"user": user, "cwd": folder}
