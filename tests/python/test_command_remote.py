"""`keener tune --ip`, end to end, and with either side dying on the way."""

import json
import os
import signal
import subprocess
from contextlib import ExitStack, contextmanager

import pytest
from command import assert_mentions, error_of, launch, wait_until
from remote_support import created, is_running, running_agent
from small_models import saved
from tune_support import (
    AMPLE,
    MANY_SHAPES,
    OPEN_SHAPE,
    banked_workloads,
    convolutions,
    layers_of,
    product_of_chosen_rows,
    running_tuner,
    shape_flags,
    tuned,
    wait_for_records,
)

pytestmark = pytest.mark.usefixtures("in_scratch_folder")

HOST, DEVICE, DEVICE_ALIAS = "10.77.0.1", "10.77.0.2", "10.77.0.3"


@pytest.fixture
def agent(in_scratch_folder):
    with running_agent(certs=created()) as running:
        yield running


@contextmanager
def long_tuning(agent, *flags, through=()):
    """Yields the tuner, in mid-run, and what it has found by then."""
    model = saved(convolutions(OPEN_SHAPE), "open.onnx")
    flags = [*shape_flags(MANY_SHAPES), *agent.flags(), *flags]
    with running_tuner(model, *flags, through=through) as tuner:
        yield tuner, wait_for_records()


def failure_of(tuner):
    output, message = tuner.communicate(timeout=60)
    assert (tuner.returncode, output) == (1, "")
    return message


@pytest.mark.parametrize("make_model", [convolutions, product_of_chosen_rows])
def test_what_an_agent_finds_serves_its_machine(agent, make_model):
    model = saved(make_model())
    remote = tuned(model, *agent.flags(), "--threads", 1, budget=AMPLE)
    assert (remote["threads"], remote["bank_hits"]) == (1, 0)
    assert {"wide", "product"} & {layer["name"] for layer in layers_of(remote)}
    assert tuned(model, "--threads", 1)["bank_hits"] > 0


def test_a_model_past_the_memory_limit_is_refused():
    model = saved(convolutions((1, 8, 1024, 1024)))
    with running_agent("--max-memory", "128M", certs=created()) as agent:
        message = launch("tune", model, *agent.flags()).stderr
    assert_mentions(message, "the limit is 128 MiB", "--max-memory")


def test_a_killed_worker_is_replaced(agent):
    with long_tuning(agent) as (tuner, _):
        first = agent.worker()
        os.kill(first, signal.SIGKILL)
        agent.wait_for_line("the worker died")
        wait_until(lambda: agent.worker() not in (None, first))
        found = banked_workloads()
        wait_until(lambda: banked_workloads() > found)
        assert tuner.poll() is None


@pytest.mark.parametrize(
    "number", [signal.SIGKILL, signal.SIGTERM, signal.SIGSTOP], ids=lambda number: number.name
)
def test_a_lost_agent_loses_nothing(agent, number):
    with long_tuning(agent, "-o", "out.onnx") as (tuner, found):
        worker = agent.worker()
        agent.process.send_signal(number)
        assert_mentions(failure_of(tuner), f":{agent.port}", "connection was lost", "bank")
    if number == signal.SIGSTOP:
        agent.process.kill()
    assert agent.process.wait(timeout=60) == (0 if number == signal.SIGTERM else -signal.SIGKILL)
    wait_until(lambda: not is_running(worker))
    assert banked_workloads() >= found
    assert not os.path.exists("out.onnx")
    with running_agent() as again:
        assert tuned("open.onnx", *shape_flags(MANY_SHAPES[:1]), *again.flags())["bank_hits"] > 0


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSTOP], ids=lambda number: number.name)
def test_a_second_host_waits_its_turn_until_the_first_vanishes(agent, number):
    model = saved(convolutions())
    with long_tuning(agent) as (tuner, _):
        assert_mentions(error_of("tune", model, *agent.flags()), "busy")
        tuner.send_signal(number)
        agent.wait_for_line("ended the job")
        assert tuned(model, *agent.flags())["after_ms"] > 0


def test_ctrl_c_does_not_wait_for_a_worker_that_hangs(agent):
    with long_tuning(agent) as (tuner, _):
        worker = agent.worker()
        os.kill(worker, signal.SIGSTOP)
        tuner.send_signal(signal.SIGINT)
        assert_mentions(failure_of(tuner), "stopped", "bank")
    wait_until(lambda: not is_running(worker))


@contextmanager
def namespace(*through):
    """Yields its holder's id, and the prefix of a command that is to run in it."""
    command = [*through, "sh", "-c", "echo ready; read end"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            pytest.skip("this user may not make network namespaces")
        yield holder.pid, ["nsenter", f"-t{holder.pid}", "-U", "-n", "--preserve-credentials"]


@pytest.fixture
def two_machines():
    with ExitStack() as stack:
        _, host = stack.enter_context(namespace("unshare", "--map-root-user", "--net"))
        holder, device = stack.enter_context(namespace(*host, "unshare", "--net"))
        link = f"ip link add wire type veth peer name wire netns {holder}"
        if subprocess.run([*host, *link.split()]).returncode != 0:
            pytest.skip("this kernel has no veth devices")
        for machine, address in [(host, HOST), (device, DEVICE), (device, DEVICE_ALIAS)]:
            for line in (f"ip address add {address}/24 dev wire", "ip link set wire up"):
                subprocess.run([*machine, *line.split()], check=True)
        yield host, device


def test_two_network_namespaces(two_machines):
    host, device = two_machines
    model = saved(convolutions())
    created(host=HOST, device=DEVICE)
    with running_agent("--ip", "0.0.0.0", certs="certs/device", through=device) as agent:
        tune = ["tune", model, "--port", agent.port, "--certs", "certs/host", "--budget", 1]
        wrong = launch(*tune, "--ip", DEVICE_ALIAS, through=host)
        right = launch(*tune, "--ip", DEVICE, "-o", "out.onnx", "--json", through=host)
        agent.wait_for_line(f"started a job for {HOST}")
    assert wrong.returncode == 1
    assert_mentions(wrong.stderr, f"agent at {DEVICE_ALIAS}", f"certificate is for {DEVICE};")
    assert right.returncode == 0, right.stderr
    assert json.loads(right.stdout)["after_ms"] > 0
    assert banked_workloads()
    assert os.path.exists("out.onnx")


def test_a_cut_link_frees_both_sides_and_loses_nothing(two_machines):
    host, device = two_machines
    created(host=HOST, device=DEVICE)

    def set_link(state):
        subprocess.run([*device, "ip", "link", "set", "wire", state], check=True)

    with running_agent("--ip", DEVICE, through=device) as agent:
        with long_tuning(agent, through=host) as (tuner, found):
            set_link("down")
            assert_mentions(failure_of(tuner), "connection was lost", "bank")
        agent.wait_for_line("ended the job")
        assert banked_workloads() >= found
        flags = ["open.onnx", *shape_flags(MANY_SHAPES[:1]), *agent.flags()]
        assert_mentions(launch("tune", *flags, through=host).stderr, "cannot connect")
        set_link("up")
        subprocess.run([*host, "ip", "neighbour", "flush", "dev", "wire"], check=True)
        assert tuned(*flags, through=host)["bank_hits"] > 0
