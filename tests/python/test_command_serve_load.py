"""`keener serve` with its core taken: order, refusals, clients that stall or leave, stopping."""

import json
import os
import shlex
import signal
from contextlib import ExitStack

import numpy as np
import pytest
from command import assert_mentions, error_of, wait_until
from remote_support import LOOPBACK
from serve_support import (
    FOR_EVER,
    PATIENCE,
    answer_from,
    binary_request,
    count_to,
    counter,
    put_model,
    request_bytes,
    request_for,
    scaler,
    serving,
)
from small_models import saved

pytestmark = pytest.mark.usefixtures("in_scratch_folder")


def one_core(*flags, config=None):
    put_model(scaler(), "scaler")
    return serving(put_model(counter(), config=config), "--threads", 1, *flags)


def assert_refused(answer, cause):
    assert (answer.status, int(answer.headers["Retry-After"]) >= 1) == (503, True)
    assert_mentions(answer.json["error"], cause)


def test_a_higher_priority_goes_first():
    with one_core() as server, ExitStack() as stack:
        with server.occupied():
            endless = stack.enter_context(server.begin(count_to(FOR_EVER)))
            server.await_metric("keener_queue_requests", 1)
            urgent = stack.enter_context(server.begin(count_to(3, priority=1)))
            server.await_metric("keener_queue_requests", 2)
        assert answer_from(urgent).data == [3]
        endless.close()


def test_work_is_dropped_when_its_client_leaves():
    with one_core() as server, server.occupied():
        with server.begin(count_to(3)):
            server.await_metric("keener_queue_requests", 1)
        server.await_metric("keener_queue_requests", 0)
        server.await_metric("nv_inference_request_failure", 1, reason="CANCELED")
        assert server.get("/v2/health/ready").status == 200


@pytest.mark.parametrize(
    ("flags", "config", "parameters"),
    [
        ((), None, {"timeout": 50_000}),
        (("--deadline-ms", 50), None, {}),
        (
            (),
            "dynamic_batching { default_queue_policy { default_timeout_microseconds: 50000 } }",
            {},
        ),
    ],
)
def test_a_request_that_cannot_be_on_time_is_refused(flags, config, parameters):
    with one_core(*flags, config=config) as server:
        with server.begin(count_to(FOR_EVER, timeout=10**9)):
            server.await_metric("nv_inference_pending_request_count", 1)
            assert_refused(server.infer(count_to(3, **parameters)), "timeout")
        assert server.metric("keener_refusals_total") == 1


def test_a_configuration_may_let_late_requests_run():
    policy = "timeout_action: DELAY default_timeout_microseconds: 1 allow_timeout_override: true"
    with one_core(config=f"dynamic_batching {{ default_queue_policy {{ {policy} }} }}") as server:
        with server.occupied():
            late = server.begin(count_to(3, timeout=1))
            server.await_metric("keener_queue_requests", 1)
        with late:
            assert answer_from(late).data == [3]


@pytest.mark.parametrize(
    ("flags", "config"),
    [
        (("--max-queue", 1), None),
        ((), "dynamic_batching { default_queue_policy { max_queue_size: 1 } }"),
    ],
)
def test_the_queue_is_bounded_in_count(flags, config):
    with one_core(*flags, config=config) as server, server.occupied(), server.begin(count_to(3)):
        server.await_metric("keener_queue_requests", 1)
        assert_refused(server.infer(count_to(3)), "queue is full")
        assert server.metric("keener_refusals_total", reason="queue_full") == 1


def test_the_queue_is_bounded_in_bytes_and_a_claim_takes_none():
    body, headers = binary_request(np.ones((50_000, 3), np.float32))
    whole = request_bytes("POST", "/v2/models/scaler/infer", body, headers)
    with one_core("--max-queue-bytes", "1M") as server, server.connect() as claimant:
        claimant.sendall(whole[:500])
        with server.occupied(), server.connect() as first:
            first.sendall(whole)
            server.await_metric("keener_queue_requests", 1)
            assert_refused(server.send(whole), "memory")


def test_a_stalled_client_is_cut_off():
    with one_core("--client-timeout", 0.2) as server:
        for start in (
            b"",
            b"POST /v2/mod",
            request_bytes("POST", "/v2/models/model/infer", b"{}")[:-1],
        ):
            with server.connect() as connection:
                connection.sendall(start)
                assert connection.recv(1) == b""


def test_an_idle_connection_makes_room_and_a_busy_one_does_not():
    with (
        one_core("--max-connections", 2) as server,
        server.occupied(),
        server.connect() as idle,
        server.connect() as newcomer,
    ):
        assert idle.recv(1) == b""
        newcomer.sendall(request_bytes("POST", "/v2/models/model/infer", count_to(3)))

        def is_turned_away():
            with server.connect() as third:
                return answer_from(third).status == 503

        wait_until(is_turned_away)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=lambda number: number.name)
def test_a_signal_drains_it(number):
    with one_core("--json") as server:
        with server.occupied():
            waiting = server.begin(request_for([[1, 2, 3]]), "scaler")
            server.await_metric("keener_queue_requests", 1)
            server.process.send_signal(number)
            wait_until(lambda: server.get("/v2/health/ready").status == 400)
            assert server.get("/v2/health/live").status == 200
            assert_refused(server.infer(count_to(3)), "stopping")
        with waiting:
            assert answer_from(waiting).data == [2, 4, 6]
        assert server.process.wait(PATIENCE) == 0
        assert json.load(server.process.stdout)["models"] == ["model", "scaler"]


def test_a_second_signal_drops_what_is_left():
    with one_core() as server, server.occupied():
        server.process.terminate()
        server.await_log("stopping")
        server.process.terminate()
        server.await_log("dropping")
        assert server.process.wait(PATIENCE) == 0


def test_cpus_confines_every_thread_and_sets_the_budget():
    cpu = max(os.sched_getaffinity(0))
    with serving(saved(scaler()), "--cpus", cpu) as server:
        assert server.metric("keener_threads") == 1
        threads = os.listdir(f"/proc/{server.process.pid}/task")
        assert set().union(*(os.sched_getaffinity(int(thread)) for thread in threads)) == {cpu}


@pytest.mark.parametrize("protocol", ["http", "grpc", "metrics"])
def test_a_busy_port_is_an_error(protocol):
    with serving(saved(scaler())) as server:
        ports = {"http": 0, "grpc": 0, "metrics": 0} | {protocol: server.ports[protocol]}
        flags = [f"--{name}-port={number}" for name, number in ports.items()]
        message = error_of("serve", "model.onnx", *flags)
    assert_mentions(message, f"{LOOPBACK}:{ports[protocol]}", "in use", f"--{protocol}-port")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--http-port 70000", "up to 65535"),
        ("--http-port off --grpc-port off", "both be off"),
        ("--deadline-ms 0", "--deadline-ms"),
        ("--max-body 2G", "at most 1G"),
        ("--token-file ''", "--token-file"),
        ("--tls-cert a.pem", "--tls-key"),
    ],
)
def test_wrong_usage(flags, cause):
    assert_mentions(error_of("serve", saved(scaler()), *shlex.split(flags), status=2), cause)
