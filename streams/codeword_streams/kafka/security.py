"""Translate the TLS and SASL configuration into kafka-python options."""

import ssl

from codeword import InputError
from codeword_streams.config import KafkaSecurityConfig


def build_security_options(config: KafkaSecurityConfig) -> dict[str, object]:
    """Validate `config`, and return its keyword arguments for a Kafka client."""
    has_sasl = config.user is not None or config.password is not None
    if has_sasl and not (config.user and config.password):
        raise InputError("SASL requires both --kafka-user and a password")
    if config.key and not config.certificate:
        raise InputError("--kafka-key requires --kafka-cert")
    # A password is sent in plaintext only if TLS is explicitly disabled.
    is_tls_implied = has_sasl or bool(config.ca or config.certificate)
    has_tls = is_tls_implied if config.tls is None else config.tls

    protocol = "SSL" if has_tls else "PLAINTEXT"
    options: dict[str, object] = {"security_protocol": "SASL_" * has_sasl + protocol}
    if has_tls:
        options["ssl_context"] = _create_ssl_context(config)
    if has_sasl:
        options["sasl_mechanism"] = config.mechanism.upper()
        options["sasl_plain_username"] = config.user
        options["sasl_plain_password"] = config.password
    return options


def _create_ssl_context(config: KafkaSecurityConfig) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # verifies the chain and the hostname
    try:
        if config.ca:
            context.load_verify_locations(config.ca)
        else:
            context.load_default_certs()
        if config.certificate:
            # Without `password`, an encrypted key would prompt for one.
            context.load_cert_chain(config.certificate, config.key, password="")
    except OSError as error:
        paths = " or ".join(map(str, filter(None, (config.ca, config.certificate, config.key))))
        raise InputError(f"cannot load {paths} as unencrypted PEM: {error.strerror}") from error
    return context
