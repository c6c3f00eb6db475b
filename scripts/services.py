"""Run a Kafka broker and a Redis server as child processes, on loopback."""

import hashlib
import os
import socket
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from scripts import CACHE_DIRECTORY, ROOT, TaskError, acquire_install_lock
from scripts.executables import find_executable

HOST = "127.0.0.1"
_POM_PATH = ROOT / "scripts" / "kafka-pom.xml"
_STARTUP_TIMEOUT_SECONDS = 120


@dataclass
class Server:
    """A server process that can be restarted on the same `port`, with its data in `directory`."""

    name: str
    port: int
    command: list[str]
    directory: Path
    _process: subprocess.Popen[bytes] | None = field(default=None, init=False)

    @property
    def address(self) -> str:
        """The server's `host:port`."""
        return f"{HOST}:{self.port}"

    @property
    def is_running(self) -> bool:
        """Whether the process was started and has not exited."""
        return self._process is not None and self._process.poll() is None

    def start(self) -> None:
        """Run `command`, and block until `port` accepts connections."""
        if self._is_listening():
            raise TaskError(f"cannot start {self.name}: {self.address} is already in use")
        log_path = self.directory / "output.log"
        with log_path.open("wb") as log_file:
            self._process = subprocess.Popen(
                self.command, cwd=self.directory, stdout=log_file, stderr=log_file
            )
        deadline = time.monotonic() + _STARTUP_TIMEOUT_SECONDS
        while not self._is_listening():
            if not self.is_running or time.monotonic() > deadline:
                self.stop()
                log_tail = log_path.read_text(errors="replace")[-2000:]
                raise TaskError(f"{self.name} failed to listen on {self.address}:\n{log_tail}")
            time.sleep(0.1)

    def stop(self) -> None:
        """Kill the process with SIGKILL, and wait for it to exit."""
        if self._process:
            self._process.kill()
            self._process.wait()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def _is_listening(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex((HOST, self.port)) == 0


def find_free_port() -> int:
    """Return a loopback TCP port that is currently unused."""
    with socket.create_server((HOST, 0)) as server:
        port: int = server.getsockname()[1]
        return port


def create_redis_server(directory: Path, port: int, *extra_options: str) -> Server:
    """Return an unstarted Redis on `port` in `directory`, with `extra_options` and no snapshots."""
    options = ["--bind", HOST, "--port", str(port), "--save", "", *extra_options]
    return Server("Redis", port, [find_executable("redis-server"), *options], directory)


def create_kafka_server(
    directory: Path,
    port: int,
    auto_create_topics: bool = True,
    listeners: Sequence[str] = (),
    extra_settings: Mapping[str, object] | None = None,
) -> Server:
    """Format storage in `directory`, and return an unstarted single-node Kafka on `port`.

    `listeners` are added to the plaintext listener, and `extra_settings` to server.properties.
    """
    client_listeners = [f"PLAINTEXT://{HOST}:{port}", *listeners]
    controller_address = f"{HOST}:{find_free_port()}"
    properties = {
        "process.roles": "broker,controller",
        "node.id": 1,
        "controller.quorum.voters": f"1@{controller_address}",
        "controller.listener.names": "CONTROLLER",
        "listeners": ",".join([*client_listeners, f"CONTROLLER://{controller_address}"]),
        "advertised.listeners": ",".join(client_listeners),
        "log.dirs": "kafka-data",
        "auto.create.topics.enable": str(auto_create_topics).lower(),
        "group.initial.rebalance.delay.ms": 0,
        "offsets.topic.num.partitions": 1,
        "offsets.topic.replication.factor": 1,
        "transaction.state.log.num.partitions": 1,
        "transaction.state.log.replication.factor": 1,
        "transaction.state.log.min.isr": 1,
        **(extra_settings or {}),
    }
    config_name = "server.properties"
    lines = (f"{key}={value}\n" for key, value in properties.items())
    (directory / config_name).write_text("".join(lines))
    with acquire_install_lock("kafka"):
        jar_directory = _fetch_kafka_jars()
    java = [find_executable("java"), "-Xmx1g", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"]
    java += ["-cp", f"{jar_directory}/*"]
    format_arguments = ["kafka.tools.StorageTool", "format", "--cluster-id=Y29kZXdvcmQtbG9jYWwtMQ"]
    command = [*java, *format_arguments, "--config", config_name]
    subprocess.run(command, cwd=directory, stdout=subprocess.DEVNULL, check=True)
    return Server("Kafka", port, [*java, "kafka.Kafka", config_name], directory)


def _fetch_kafka_jars() -> Path:
    pom_hash = hashlib.sha256(_POM_PATH.read_bytes()).hexdigest()[:8]
    jar_directory = CACHE_DIRECTORY / f"kafka-{pom_hash}"
    if not jar_directory.exists():
        maven, staging_directory = find_executable("mvn"), jar_directory.with_suffix(".partial")
        print("Fetching Kafka ...", file=sys.stderr)
        command = [maven, "--quiet", "--batch-mode", "--strict-checksums", "--file", str(_POM_PATH)]
        command += ["dependency:copy-dependencies", f"-DoutputDirectory={staging_directory}"]
        path = os.pathsep.join([str(Path(find_executable("java")).parent), os.environ["PATH"]])
        subprocess.run(command, env=os.environ | {"PATH": path}, check=True)
        staging_directory.rename(jar_directory)
    return jar_directory
