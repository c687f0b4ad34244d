"""The routes of `keener nic`."""

import base64
import gzip
import json
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from command import PROJECT, assert_mentions, error_of
from nic_support import FINISH, LOAD, PROGRAM, card, gemm, instruction
from serve_support import TLS, certified, request_bytes

pytestmark = pytest.mark.usefixtures("in_scratch_folder")

CASES = sorted((PROJECT / "tests/devices/vta/cases").glob("*.json"))
END = instruction(FINISH)
MEMORY = 16 << 20


@pytest.fixture(scope="module")
def nic():
    with card("--memory", MEMORY, "--cores", 3, "--max-body", "1M") as running:
        yield running


def curl(url, *flags, body=None):
    command = ["curl", "--silent", "--fail-with-body", "--noproxy", "*", *flags, url]
    return subprocess.run(command, input=body, capture_output=True)


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_a_reference_case_through_curl(path, nic):
    case = json.loads(path.read_text())
    for piece in case["memory"]:
        data = base64.b64decode(piece["base64"])
        flags = ("--request", "PUT", "--data-binary", "@-")
        curl(f"{nic.url}/memory/{piece['addr']:#x}", *flags, body=data).check_returncode()
    query = f"insn_addr={case['insn_addr']}&insn_count={case['insn_count']}"
    report = json.loads(curl(f"{nic.url}/device?{query}", "--request", "POST").stdout)
    assert report["timing"] == "modelled"
    assert report["cycles"] >= report["gemm_steps"] + report["alu_steps"]
    assert report["modelled_ms"] == pytest.approx(report["cycles"] / 213e3)
    for parts in report["modules"].values():
        assert min(parts.values()) >= 0 and sum(parts.values()) == report["cycles"]
    for piece in case["expect"]:
        data = base64.b64decode(piece["base64"])
        assert curl(f"{nic.url}/memory/{piece['addr']}?size={len(data)}").stdout == data


def test_a_body_may_be_chunked_or_compressed_or_empty(nic):
    curl(f"{nic.url}/memory/0X20", "--upload-file", "-", body=b"in chunks").check_returncode()
    nic.call("PUT", "/memory/41", gzip.compress(b", packed"), {"Content-Encoding": "gzip"})
    nic.put(32, b"")
    assert nic.get(32, 17) == b"in chunks, packed"
    assert nic.get(MEMORY - 1, 0) == b""


@pytest.mark.parametrize(
    ("method", "path", "status", "cause"),
    [
        ("GET", "/memory/16", 400, "'size'"),
        ("GET", "/memory/16?size=-1", 400, "whole number"),
        ("GET", "/memory/16?size=1&size=2", 400, "twice"),
        ("GET", "/memory/16?size=1&sise=2", 400, "'sise'"),
        ("GET", "/memory/0x?size=1", 400, "the address"),
        ("GET", "/memory/0x-1?size=1", 400, "the address"),
        ("GET", "/memory/?size=1", 400, "the address"),
        ("GET", f"/memory/{2**64}?size=1", 400, "the address"),
        ("GET", f"/memory/{MEMORY - 1}?size=2", 400, "card's memory"),
        ("GET", f"/memory/{2**63 - 1}?size={2**63 - 1}", 400, "card's memory"),
        ("GET", f"/memory/0?size={2 << 20}", 413, "--max-body"),
        ("PUT", f"/memory/{MEMORY - 1}", 400, "card's memory"),
        ("POST", "/memory/0", 405, "GET, PUT"),
        ("PUT", "/device", 405, "GET, POST"),
        ("GET", "/processing_logic", 405, "POST"),
        ("GET", "/v2", 404, "/v2"),
        ("POST", "/device?insn_addr=4096", 400, "'insn_count'"),
        ("POST", "/device?insn_addr=4096&insn_count=0", 400, "from 1 to"),
        ("POST", f"/device?insn_addr=4096&insn_count={2**60}", 400, "from 1 to"),
        ("POST", f"/device?insn_addr={MEMORY - 16}&insn_count=2", 400, "card's memory"),
        ("POST", f"/device?insn_addr={MEMORY - 32}&insn_count=2", 400, "no FINISH"),
        ("POST", "/processing_logic", 400, "'op'"),
        ("POST", "/processing_logic?op=sort", 400, "top_k"),
        ("POST", "/processing_logic?op=softmax&src=0&dst=0&channels=0", 400, "from 1 to"),
        (
            "POST",
            f"/processing_logic?op=softmax&src=0&dst=0&channels=9&pixels={2**62}",
            400,
            "1 to",
        ),
        ("POST", f"/processing_logic?op=softmax&src=0&dst={MEMORY - 4}&channels=2", 400, "memory"),
        ("POST", "/processing_logic?op=top_k&src=0&dst=0&channels=2&k=3", 400, "k must"),
        ("POST", "/processing_logic?op=quantize&src=0&dst=0&channels=2&scale=0", 400, "scale"),
        ("POST", "/processing_logic?op=quantize&src=0&dst=0&channels=2&scale=nan", 400, "scale"),
    ],
)
def test_a_bad_call_is_refused_and_changes_nothing(method, path, status, cause, nic):
    answer = nic.call(method, path, b"xy" if method != "GET" else b"")
    assert answer.status == status
    assert_mentions(answer.json["error"], cause)
    assert nic.get(MEMORY - 4, 4) == bytes(4)


def test_an_upload_that_breaks_off_changes_nothing(nic):
    nic.put(100, b"kept")
    with nic.server.connect() as connection:
        connection.sendall(request_bytes("PUT", "/memory/100", b"lost")[:-1])
        connection.shutdown(1)
        assert connection.recv(1) == b""
    assert nic.get(100, 4) == b"kept"


def test_the_card_goes_on_after_bad_and_runaway_programs(nic):
    runaway = instruction(2, at21=8192, at35=16383, at49=16383)
    for bad, cause in [
        (instruction(7), "no such opcode"),
        (instruction(LOAD, at3=1), "deadlock"),
        (runaway, "cycle limit"),
    ] * 2:
        answer = nic.run(gemm(1, 1), bad, END)
        assert answer.status == 400
        assert_mentions(answer.json["error"], "instruction 1 (", cause)
    assert nic.run(gemm(10, 10), END).json["gemm_steps"] == 100


def test_programs_run_side_by_side_on_all_cores(nic):
    def run(client):
        return nic.run(gemm(300, 1000 + client), END, address=PROGRAM * (1 + client)).json

    with ThreadPoolExecutor(12) as clients:
        reports = list(clients.map(run, range(24)))
    assert [report["gemm_steps"] for report in reports] == [300 * (1000 + n) for n in range(24)]
    assert {report["core"] for report in reports} <= {0, 1, 2}


def test_it_lists_a_program_and_its_settings(nic):
    nic.put(PROGRAM, gemm(2, 3) + END)
    listing = nic.call("GET", f"/device?insn_addr={PROGRAM}&insn_count=2").body.decode()
    assert listing.split("\n")[0].split()[:5] == ["0", "compute", "GEMM", "uops=0:1", "loops=2x3"]
    settings = nic.call("GET", "/device").json
    assert (settings["cores"], settings["clock_mhz"], settings["memory_bytes"]) == (3, 213, MEMORY)


def test_its_flags_change_the_model():
    weights = instruction(LOAD, at7=1, at26=16, at64=1, at80=1000)
    with card("--clock", 100, "--bandwidth", 1.6, "--parallel", "--check") as nic:
        report = nic.run(weights, END).json
        assert report["modules"]["load"] == {"active": 4036, "stalled": 12000, "idle": 0}
        assert report["modelled_ms"] == pytest.approx(0.16036)
        assert "alu" in report["modules"]
        assert_mentions(nic.run(weights, gemm(1, 1), END).json["error"], "a race", "instruction 0")


def test_it_stops_in_the_middle_of_a_long_program():
    with card("--cores", 1, "--cycle-limit", 2**50) as nic:
        nic.put(PROGRAM, gemm(1000, 1000) * 100_000 + END)
        path = f"/device?insn_addr={PROGRAM}&insn_count=100001"
        waiting = [nic.server.connect() for _ in range(3)]
        for connection in waiting:
            connection.sendall(request_bytes("POST", path))
        assert nic.get(PROGRAM, 16) == gemm(1000, 1000)
    for connection in waiting:
        connection.close()


def test_the_processing_logic_takes_floats_in_and_classes_out(nic):
    def process(op, shape, dtype, **parameters):
        query = "&".join(f"{name}={value}" for name, value in parameters.items())
        report = nic.call("POST", f"/processing_logic?op={op}&channels=19&pixels=5&{query}").json
        return np.frombuffer(nic.get(parameters["dst"], report["size"]), dtype).reshape(shape)

    planes = np.random.default_rng(0).standard_normal((19, 5), np.float32)
    coding = {"scale": 0.015625, "zero_point": -3}
    levels = np.clip(np.rint(planes.T * 64) - 3, -128, 127)
    for order, values in [("chw", planes), ("hwc", planes.T)]:
        nic.put(0x8000, values.tobytes())
        rows = process("quantize", (5, 32), "i1", src=0x8000, dst=0x8010, order=order, **coding)
        np.testing.assert_array_equal(rows, np.pad(levels, [(0, 0), (0, 13)]))
    scores = process("dequantize", (5, 19), "f4", src=0x8010, dst=0x9000, **coding)
    np.testing.assert_array_equal(scores, (levels + 3) / 64)
    shares = process("softmax", (5, 19), "f4", src=0x9000, dst=0x9000)
    np.testing.assert_allclose(shares, np.exp(scores) / np.exp(scores).sum(1, keepdims=True), 1e-5)
    best = process("top_k", (5, 3), "i4,f4", src=0x9000, dst=0xA000, k=3)
    np.testing.assert_array_equal(best["f0"], np.argsort(-shares, kind="stable")[:, :3])
    np.testing.assert_array_equal(best["f1"], -np.sort(-shares)[:, :3])


def test_a_web_page_may_not_call(nic):
    assert nic.call("PUT", "/memory/0", b"x", {"Origin": "http://page.invalid"}).status == 403


def test_tls_and_a_token_guard_every_route():
    certified("server")
    Path("token").write_text("s3cret\n")
    with card(*TLS, "--token-file", "token") as nic:
        url, trust = nic.url.replace("http", "https"), ("--cacert", "server.crt")
        for path in ("/memory/0?size=1", "/device", "/processing_logic"):
            assert b"Bearer" in curl(url + path, *trust).stdout
        right = ("--header", "Authorization: Bearer s3cret")
        assert curl(f"{url}/memory/0?size=2", *trust, *right).stdout == bytes(2)
        assert curl(f"{nic.url}/memory/0?size=2", *right).returncode != 0


def test_beyond_loopback_it_wants_tls_and_a_token():
    certified("server")
    Path("token").write_text("s3cret\n")
    for flags in [(), TLS, ("--token-file", "token")]:
        # The address is one for documentation, so no machine could listen there.
        assert_mentions(error_of("nic", "--ip", "192.0.2.1", *flags, status=2), "raw memory")


@pytest.mark.parametrize(
    ("flag", "value"),
    [
        ("--cores", 0),
        ("--cores", 65),
        ("--memory", "5G"),
        ("--clock", 0),
        ("--bandwidth", 1e-9),
        ("--cycle-limit", "many"),
        ("--port", 65536),
    ],
)
def test_a_wrong_flag_is_named(flag, value):
    assert_mentions(error_of("nic", flag, value, status=2), flag)


def test_a_busy_port_is_named(nic):
    assert_mentions(error_of("nic", "--port", nic.server.ports["http"]), "cannot listen", "--port")
