"""Locate the external executables that the tests need, and install missing ones."""

import os
import subprocess
import sys
from shutil import which
from typing import NamedTuple

from scripts import CACHE_DIRECTORY, TaskError, acquire_install_lock


class PackageNames(NamedTuple):
    """The package that provides an executable in each repository, or None if none does."""

    conda_forge: str | None
    debian: str | None


_PACKAGES = {
    "chromium": PackageNames(None, "chromium"),
    "docker-compose": PackageNames("docker-compose", None),
    "etcd": PackageNames("etcd", "etcd-server"),
    "java": PackageNames("openjdk", "default-jre-headless"),
    "kube-apiserver": PackageNames("kubernetes-server", None),
    "kubectl": PackageNames("kubernetes-client", None),
    "mvn": PackageNames("maven", "maven"),
    "openssl": PackageNames("openssl", "openssl"),
    "prometheus": PackageNames("prometheus", "prometheus"),
    "promtool": PackageNames(None, "prometheus"),
    "python3.12": PackageNames("python=3.12", "python3.12"),
    "python3.13": PackageNames("python=3.13", "python3.13"),
    "redis-server": PackageNames("redis-server", "redis-server"),
}


def find_executable(name: str) -> str:
    """Return the path of the executable `name`, installing it first if it is missing."""
    with acquire_install_lock("programs"):
        return _search_path(name) or _install_executable(name)


def _install_executable(name: str) -> str:
    # conda-forge comes first: it needs no root, and changes nothing outside the checkout.
    for commands in (_build_conda_commands(name), _build_apt_commands(name)):
        if commands:
            print(f"Installing {name} ...", file=sys.stderr)
            succeeded = all(
                subprocess.call(command, stdout=subprocess.DEVNULL) == 0 for command in commands
            )
            if succeeded and (path := _search_path(name)):
                return path
    conda_forge, debian = _PACKAGES[name]
    package = f"the Debian package {debian}" if debian else f"the conda-forge package {conda_forge}"
    raise TaskError(f"{name} is not on PATH and automatic installation failed; install {package}")


def _search_path(name: str) -> str | None:
    """Search `PATH`, and then the cache directory, for the executable `name`."""
    path = which(name)
    # pyenv puts a shim on PATH for every Python version, including inactive ones that fail.
    if path and name.startswith("python"):
        path = None if subprocess.run([path, "-V"], capture_output=True).returncode else path
    return path or which(name, path=CACHE_DIRECTORY / name / "bin")


def _build_conda_commands(name: str) -> list[list[str]]:
    conda = which("micromamba") or which("mamba") or which("conda")
    package = _PACKAGES[name].conda_forge
    if not conda or not package:
        return []
    command = [conda, "create", "--yes", "--quiet", "--prefix", str(CACHE_DIRECTORY / name)]
    return [[*command, "--override-channels", "--channel", "conda-forge", package]]


def _build_apt_commands(name: str) -> list[list[str]]:
    sudo = [] if os.geteuid() == 0 else ["sudo"]
    package = _PACKAGES[name].debian
    if not package or not all(map(which, [*sudo, "apt-get"])):
        return []
    apt = [*sudo, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "--yes", "--quiet"]
    return [[*apt, "update"], [*apt, "install", "--no-install-recommends", package]]
