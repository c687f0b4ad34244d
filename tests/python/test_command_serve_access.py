"""Who may call `keener serve`: bearer tokens, TLS and client certificates, on every port."""

import ssl
from pathlib import Path

import grpc
import pytest
from command import assert_mentions, error_of
from remote_support import LOOPBACK
from serve_support import (
    ANY_PORTS,
    PATIENCE,
    TLS,
    answer_from,
    certified,
    request_bytes,
    scaler,
    serving,
)
from small_models import saved

pytestmark = pytest.mark.usefixtures("in_scratch_folder")

PATHS = {"http": "/v2", "metrics": "/metrics"}


def grpc_code(channel, method="ServerMetadata", **options):
    with channel:
        try:
            call = channel.unary_unary(f"/inference.GRPCInferenceService/{method}")
            call(b"", timeout=PATIENCE, **options)
        except grpc.RpcError as error:
            return error.code().name
    return "OK"


def is_let_in(server, protocol, client=None):
    if protocol == "grpc":
        files = ["server.crt", *([f"{client}.key", f"{client}.crt"] if client else [])]
        credentials = grpc.ssl_channel_credentials(*(Path(file).read_bytes() for file in files))
        return grpc_code(grpc.secure_channel(server.address("grpc"), credentials)) == "OK"
    context = ssl.create_default_context(cafile="server.crt")
    if client:
        context.load_cert_chain(f"{client}.crt", f"{client}.key")
    try:
        with context.wrap_socket(server.connect(protocol), server_hostname=LOOPBACK) as connection:
            connection.sendall(request_bytes("GET", PATHS[protocol]))
            return answer_from(connection).status == 200
    except (ssl.SSLError, ConnectionError):
        return False


def test_a_token_guards_all_but_the_health_checks():
    Path("token").write_bytes(b"\xef\xbb\xbfs3cret \r\n\r\n")
    with serving(saved(scaler()), "--token-file", "token") as server:
        for value, is_right in [("", False), ("Bearer s3cre", False), ("bearer s3cret", True)]:
            for protocol, path in PATHS.items():
                data = request_bytes("GET", path, headers={"Authorization": value})
                assert server.send(data, protocol).status == (200 if is_right else 401)
            channel = grpc.insecure_channel(server.address("grpc"))
            code = grpc_code(channel, metadata=[("authorization", value)])
            assert code == ("OK" if is_right else "UNAUTHENTICATED")
        assert server.infer({}).headers["WWW-Authenticate"] == "Bearer"
        assert server.get("/v2/health/ready").status == 200
        assert grpc_code(grpc.insecure_channel(server.address("grpc")), "ServerLive") == "OK"
        assert "s3cret" not in "".join(server.log)


def test_tls_on_every_port():
    certified("server")
    with serving(saved(scaler()), *TLS) as server:
        assert all(is_let_in(server, protocol) for protocol in server.ports)
        assert grpc_code(grpc.insecure_channel(server.address("grpc"))) == "UNAVAILABLE"
        with pytest.raises(ConnectionError):
            server.get("/v2")


def test_client_certificates_on_every_port():
    certified("server", "friend", "stranger")
    with serving(saved(scaler()), *TLS, "--tls-client-ca", "friend.crt") as server:
        for protocol in server.ports:
            found = [is_let_in(server, protocol, client) for client in ("friend", "stranger", None)]
            assert found == [True, False, False], protocol


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (("--token-file", "absent"), "--token-file"),
        (("--token-file", "empty"), "one line"),
        (("--token-file", "server.key"), "one line"),
        (("--tls-cert", "server.crt", "--tls-key", "other.key"), "is not the key"),
        (("--tls-cert", "server.key", "--tls-key", "server.key"), "--tls-cert 'server.key'"),
        ((*TLS, "--tls-client-ca", "empty"), "--tls-client-ca 'empty'"),
    ],
)
def test_credentials_that_would_not_guard_it_stop_it(flags, cause):
    certified("server", "other")
    Path("empty").touch()
    assert_mentions(error_of("serve", saved(scaler()), *ANY_PORTS, *flags), cause)
