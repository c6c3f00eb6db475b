"""TLS, SASL and passwords, against servers that require them."""

import re
import subprocess
from contextlib import closing

import pytest
from kafka import KafkaAdminClient
from kafka.admin import ScramMechanism, UserScramCredentialUpsertion

from scripts.executables import find_executable
from scripts.services import HOST, create_kafka_server, create_redis_server, find_free_port
from tests.support.cli import run_cli
from tests.support.polling import wait_until
from tests.support.posts import CODED_TEXT

pytestmark = pytest.mark.integration

SECRET = "s3cret s3cret/@:"
_JAAS = "org.apache.kafka.common.security"
PORTS = {"SASL_SSL": find_free_port(), "SSL": find_free_port()}


@pytest.fixture(scope="module")
def cert_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("certificates")

    def create_certificate(name, *extra_options):
        command = [find_executable("openssl"), "req", "-x509", "-newkey", "rsa:2048", "-nodes"]
        command += [
            "-subj",
            f"/CN={name}",
            "-keyout",
            f"{name}.key",
            "-out",
            f"{name}.crt",
            *extra_options,
        ]
        subprocess.run(command, cwd=directory, check=True, capture_output=True)

    for ca_name in ("ca", "other-ca"):
        create_certificate(ca_name, "-addext", "keyUsage=critical,keyCertSign")
    signing_options = ["-CA", "ca.crt", "-CAkey", "ca.key", "-addext", "basicConstraints=CA:false"]
    create_certificate("server", *signing_options, "-addext", f"subjectAltName=IP:{HOST}")
    create_certificate("client", *signing_options)
    parts = ((directory / f"server.{suffix}").read_text() for suffix in ("key", "crt"))
    (directory / "server.pem").write_text("".join(parts))
    (directory / "password").write_text(f"{SECRET}\n")
    return directory


@pytest.fixture(scope="module")
def kafka(cert_directory, tmp_path_factory):
    plain_jaas_config = f'{_JAAS}.plain.PlainLoginModule required user_mod="{SECRET}";'
    broker_config = {
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": cert_directory / "server.pem",
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": cert_directory / "ca.crt",
        "listener.name.ssl.ssl.client.auth": "required",
        "listener.security.protocol.map": "CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,"
        "SSL:SSL,SASL_SSL:SASL_SSL",
        "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-512",
        "listener.name.sasl_ssl.plain.sasl.jaas.config": plain_jaas_config,
        "listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config": (
            f"{_JAAS}.scram.ScramLoginModule required;"
        ),
    }
    listeners = [f"{protocol}://{HOST}:{port}" for protocol, port in PORTS.items()]
    directory = tmp_path_factory.mktemp("kafka")
    with create_kafka_server(
        directory, find_free_port(), False, listeners, broker_config
    ) as server:
        with closing(KafkaAdminClient(bootstrap_servers=server.address)) as admin:
            user = UserScramCredentialUpsertion("mod", ScramMechanism.SCRAM_SHA_512, SECRET)
            admin.alter_user_scram_credentials([user])
        yield server


@pytest.fixture
def secure_redis(cert_directory, tmp_path_factory):
    port = find_free_port()
    tls_options = ["--port", "0", "--tls-port", str(port), "--tls-auth-clients", "no"]
    tls_options += [
        "--tls-cert-file",
        str(cert_directory / "server.crt"),
        "--tls-key-file",
        str(cert_directory / "server.key"),
    ]
    with create_redis_server(
        tmp_path_factory.mktemp("redis"), port, *tls_options, "--requirepass", SECRET
    ) as server:
        yield ["--redis", f"rediss://{server.address}"]


def build_sasl_options(cert_directory, host=HOST):
    return [
        "--brokers",
        f"{host}:{PORTS['SASL_SSL']}",
        "--kafka-user",
        "mod",
        "--kafka-password-file",
        cert_directory / "password",
    ]


@pytest.mark.parametrize("auth_method", ["plain", "scram-sha-512", "certificate"])
def test_worker_delivers_over_tls(kafka_harness, cert_directory, secure_redis, auth_method):
    options = [*build_sasl_options(cert_directory), "--kafka-sasl", auth_method]
    if auth_method == "certificate":
        options = [
            "--brokers",
            f"{HOST}:{PORTS['SSL']}",
            "--kafka-cert",
            cert_directory / "client.crt",
        ]
        options += ["--kafka-key", cert_directory / "client.key"]
    options += ["--kafka-ca", cert_directory / "ca.crt"]
    kafka_harness.create_topics()
    assert run_cli("send", "-", *kafka_harness.options, *options, stdin=CODED_TEXT).returncode == 0
    redis_options = [
        *secure_redis,
        "--redis-ca",
        cert_directory / "ca.crt",
        "--redis-password-file",
        cert_directory / "password",
    ]
    worker = kafka_harness.start_worker(*options, *redis_options, "--exactly-once")
    kafka_harness.wait_until_committed(1)
    assert "s3cret" not in worker.log_path.read_text() + worker.get("/metrics")[1]
    assert worker.stop() == 0
    assert len(kafka_harness.read_results()) == 1
    trends = kafka_harness.start_trends(*options)
    wait_until(lambda: trends.get_metric("codeword_trends_results_total") == 1)


def run_failing_worker(kafka_harness, *options):
    result = run_cli("run", *kafka_harness.worker_options, "--connect-timeout", 0, *options)
    assert result.returncode == 3
    assert "s3cret" not in result.stderr
    return result.stderr


def test_worker_rejects_unverified_broker(kafka_harness, cert_directory):
    assert "CERTIFICATE_VERIFY_FAILED" in run_failing_worker(
        kafka_harness, *build_sasl_options(cert_directory)
    )
    other_ca_options = ["--kafka-ca", cert_directory / "other-ca.crt"]
    assert "CERTIFICATE_VERIFY_FAILED" in run_failing_worker(
        kafka_harness, *build_sasl_options(cert_directory), *other_ca_options
    )
    wrong_host_options = [
        *build_sasl_options(cert_directory, "localhost"),
        "--kafka-ca",
        cert_directory / "ca.crt",
    ]
    assert "Hostname mismatch" in run_failing_worker(kafka_harness, *wrong_host_options)


def test_worker_reports_wrong_kafka_password_without_logging_it(
    kafka_harness, cert_directory, write_file
):
    wrong_options = [
        "--kafka-password-file",
        write_file("wrong", "s3cret"),
        "--kafka-ca",
        cert_directory / "ca.crt",
    ]
    assert re.search(
        "Authentication|check the SASL credentials",
        run_failing_worker(kafka_harness, *build_sasl_options(cert_directory), *wrong_options),
    )


def test_worker_verifies_redis_certificate_and_password(
    kafka_harness, cert_directory, secure_redis, write_file
):
    kafka_harness.create_topics()
    password_options = ["--redis-password-file", cert_directory / "password"]
    assert "CERTIFICATE_VERIFY_FAILED" in run_failing_worker(
        kafka_harness, *secure_redis, *password_options
    )
    wrong_options = [
        "--redis-password-file",
        write_file("wrong", "s3cret"),
        "--redis-ca",
        cert_directory / "ca.crt",
    ]
    assert "password" in run_failing_worker(kafka_harness, *secure_redis, *wrong_options)
