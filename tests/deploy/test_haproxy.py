"""Two replicas behind a real HAProxy, with the configuration that ships."""

import http.client
import os
import signal
import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import numpy as np
import pytest
from command import PROJECT, wait_until
from onnx import helper
from remote_support import LOOPBACK
from serve_support import (
    JSON_LENGTH,
    PATIENCE,
    binary_request,
    counter,
    put_model,
    serving,
)
from small_models import model_of, port

FRONT_PORT = 8080
CLIENTS = 6
# As large as a photograph for ResNet, and so far larger than HAProxy's usual buffer.
SHAPE = (1, 3, 224, 224)


def brightest():
    """Takes a few milliseconds, so that a replica always has requests under way."""
    nodes = [
        helper.make_node("Conv", ["x", "filters"], ["features"]),
        helper.make_node("ReduceMax", ["features"], ["y"], axes=[1, 2, 3], keepdims=0),
    ]
    filters = np.zeros((64, 3, 7, 7), np.float32)
    filters[0, 0, 0, 0] = 1
    return model_of(nodes, [port("x", shape=SHAPE)], [port("y", shape=[1])], filters=filters)


@pytest.fixture
def repository():
    put_model(counter(), "counter")
    return put_model(brightest())


@contextmanager
def proxy_for(first, second):
    places = {"KEENER_FIRST": first.address("http"), "KEENER_SECOND": second.address("http")}
    command = ["/usr/sbin/haproxy", "-db", "-f", PROJECT / "deploy/haproxy.cfg"]

    def is_listening():
        assert process.poll() is None
        with socket.socket() as probe:
            return probe.connect_ex((LOOPBACK, FRONT_PORT)) == 0

    with subprocess.Popen(command, env=os.environ | places) as process:
        try:
            wait_until(is_listening)
            yield
        finally:
            process.kill()


def connected():
    return closing(http.client.HTTPConnection(LOOPBACK, FRONT_PORT, timeout=PATIENCE))


def ask(connection, number):
    """Fails unless this very request is answered. The client never tries again."""
    parameters = {"binary_data_output": True}
    body, headers = binary_request(np.full(SHAPE, number, np.float32), parameters=parameters)
    connection.request("POST", "/v2/models/model/infer", body, headers)
    response = connection.getresponse()
    answer = response.read()
    assert response.status == 200, answer
    assert answer[int(response.headers[JSON_LENGTH]) :] == np.float32(number).tobytes()


def answers_of(replica):
    return replica.metric("nv_inference_request_success", model="model")


def await_more_answers(replica, count, clients):
    enough = answers_of(replica) + count
    wait_until(lambda: answers_of(replica) >= enough or any(one.done() for one in clients))


def test_a_refused_request_goes_to_the_other_replica(repository):
    with (
        serving(repository, "--threads", 1, "--max-queue", 0) as full,
        serving(repository, "--threads", 1) as free,
        full.occupied("counter"),
        proxy_for(full, free),
        connected() as connection,
    ):
        for number in range(20):
            ask(connection, number)
        assert full.metric("keener_refusals_total", reason="queue_full") >= 5
        assert (answers_of(full), answers_of(free)) == (0, 20)


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM], ids=lambda one: one.name)
def test_ending_a_replica_under_load_loses_no_request(repository, ending):
    is_over = threading.Event()

    def keep_asking(client):
        with connected() as connection:
            count = 0
            while not is_over.is_set():
                ask(connection, count * CLIENTS + client)
                count += 1
            return count

    with (
        serving(repository, "--threads", 1, ending=ending) as doomed,
        serving(repository, "--threads", 1) as survivor,
        proxy_for(doomed, survivor),
        ThreadPoolExecutor(CLIENTS) as pool,
    ):
        clients = [pool.submit(keep_asking, client) for client in range(CLIENTS)]
        try:
            wait_until(lambda: answers_of(doomed) >= 50)
            # Frozen, it gathers requests, and so is sure to have some when it ends.
            doomed.process.send_signal(signal.SIGSTOP)
            await_more_answers(survivor, 20, clients)
            for number in (ending, signal.SIGCONT):
                doomed.process.send_signal(number)
            doomed.process.wait(PATIENCE)
            await_more_answers(survivor, 100, clients)
        finally:
            is_over.set()
        assert sum(client.result() for client in clients) >= 150
