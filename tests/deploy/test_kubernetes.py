"""Validate the manifests against a real API server. It has no node, so no pod runs."""

import subprocess
from functools import cache

import pytest
import yaml

from scripts import ROOT
from scripts.executables import find_executable
from scripts.services import HOST, Server, find_free_port
from tests.support.cli import list_worker_variables
from tests.support.polling import wait_until

pytestmark = pytest.mark.integration

OVERLAYS = ["cpu", "gpu", "demo"]


@cache
def build_overlay(overlay):
    command = [find_executable("kubectl"), "kustomize", ROOT / "k8s" / "overlays" / overlay]
    return list(yaml.safe_load_all(subprocess.check_output(command)))


def get_objects_by_kind(kind, overlay):
    return {
        manifest["metadata"]["name"]: manifest
        for manifest in build_overlay(overlay)
        if manifest["kind"] == kind
    }


@pytest.fixture(scope="module")
def apply_dry_run(tmp_path_factory):
    etcd_directory, directory = tmp_path_factory.mktemp("etcd"), tmp_path_factory.mktemp("api")
    client_port, peer_port, api_port = (find_free_port() for _ in range(3))
    etcd_command = [find_executable("etcd"), f"--listen-peer-urls=http://{HOST}:{peer_port}"]
    etcd_command += [
        f"--{role}-client-urls=http://{HOST}:{client_port}" for role in ("listen", "advertise")
    ]
    subprocess.run([find_executable("openssl"), "genrsa", "-out", directory / "key"], check=True)
    (directory / "tokens").write_text("test,test,1,system:masters\n")
    api_options = {
        "etcd-servers": f"http://{HOST}:{client_port}",
        "bind-address": HOST,
        "advertise-address": HOST,
        "endpoint-reconciler-type": "none",
        "secure-port": api_port,
        "cert-dir": directory,
        "token-auth-file": "tokens",
        "service-account-issuer": "test",
        "service-account-key-file": "key",
        "service-account-signing-key-file": "key",
        "service-cluster-ip-range": "10.0.0.0/24",
        "disable-admission-plugins": "ServiceAccount",  # no controller creates the default account
    }
    api_command = [
        find_executable("kube-apiserver"),
        *(f"--{name}={value}" for name, value in api_options.items()),
    ]
    (directory / "kubeconfig").touch()
    command = [find_executable("kubectl"), f"--server=https://{HOST}:{api_port}", "--token=test"]
    command += [
        f"--certificate-authority={directory / 'apiserver.crt'}",
        f"--cache-dir={directory}",
    ]
    command += [f"--kubeconfig={directory / 'kubeconfig'}", "--warnings-as-errors"]

    def run_kubectl(*arguments, objects=()):
        manifests = yaml.safe_dump_all(objects)
        return subprocess.run(
            [*command, *arguments], input=manifests, capture_output=True, text=True
        )

    with (
        Server("etcd", client_port, etcd_command, etcd_directory),
        Server("kube-apiserver", api_port, api_command, directory),
    ):
        wait_until(lambda: run_kubectl("get", "--raw", "/readyz").returncode == 0)
        namespaces = get_objects_by_kind("Namespace", "cpu").values()
        run_kubectl("apply", "-f", "-", objects=namespaces).check_returncode()
        yield lambda objects: run_kubectl("apply", "--dry-run=server", "-f", "-", objects=objects)


def build_pods(overlay):
    return [
        {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "namespace": "codeword"}}
        | {"spec": deployment["spec"]["template"]["spec"]}
        for name, deployment in get_objects_by_kind("Deployment", overlay).items()
    ]


@pytest.mark.parametrize("overlay", OVERLAYS)
def test_overlay_passes_restricted_pod_security(apply_dry_run, overlay):
    core_objects = [
        manifest for manifest in build_overlay(overlay) if manifest["kind"] != "ScaledObject"
    ]

    result = apply_dry_run(core_objects + build_pods(overlay))

    assert (result.returncode, result.stderr) == (0, "")
    assert "pod/worker created" in result.stdout


def test_api_server_rejects_root_pod_and_unknown_field(apply_dry_run):
    [pod, *_] = build_pods("cpu")

    root_result = apply_dry_run(
        [pod | {"spec": pod["spec"] | {"securityContext": {"runAsUser": 0}}}]
    )
    misspelled_result = apply_dry_run([pod | {"spec": pod["spec"] | {"volume": []}}])

    assert 'violates PodSecurity "restricted' in root_result.stderr
    assert "unknown field" in misspelled_result.stderr


@pytest.mark.parametrize("overlay", OVERLAYS)
def test_overlay_variables_are_known_and_references_resolve(overlay):
    config_maps = get_objects_by_kind("ConfigMap", overlay)
    deployment = get_objects_by_kind("Deployment", overlay)["worker"]
    [worker] = deployment["spec"]["template"]["spec"]["containers"]
    variables = config_maps[worker["envFrom"][0]["configMapRef"]["name"]]["data"]

    assert variables.keys() <= list_worker_variables()
    assert worker["securityContext"]["readOnlyRootFilesystem"]
    for scaled_object in get_objects_by_kind("ScaledObject", overlay).values():
        trigger = scaled_object["spec"]["triggers"][0]["metadata"]
        referenced_names = {name for key, name in trigger.items() if key.endswith("FromEnv")}
        assert referenced_names <= variables.keys()


def test_worker_reloads_config_map_after_kubelet_symlink_swap(kafka_harness, tmp_path):
    files = get_objects_by_kind("ConfigMap", "cpu")["codeword-lexicon"]["data"]

    def publish_config_map(version, extra_rows):
        (tmp_path / version).mkdir()
        for name, content in (files | {"lexicon.csv": files["lexicon.csv"] + extra_rows}).items():
            (tmp_path / version / name).write_text(content.replace("/etc/codeword", str(tmp_path)))
        (tmp_path / "..data_tmp").symlink_to(version)
        (tmp_path / "..data_tmp").rename(tmp_path / "..data")

    publish_config_map("..1", "")
    for name in files:
        (tmp_path / name).symlink_to(f"..data/{name}")
    kafka_harness.create_topics()
    worker = kafka_harness.start_worker("--config", tmp_path / "codeword.toml")
    wait_until(lambda: worker.read_events("started"))

    publish_config_map("..2", "zorp,drug,\n")

    assert wait_until(lambda: worker.read_events("reloaded"))
