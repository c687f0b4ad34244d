"""Models on `--device vta`, in the process and on a card that is reached over HTTP."""

import http.client
import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
from command import DEMO_MODEL, assert_mentions, error_of, json_of, launch, text_of
from fashion import read_images, read_labels, read_training_images
from int8_network import IMAGES, network, statically_quantized
from nic_support import card
from onnxruntime.quantization import QuantFormat, QuantType
from remote_support import LOOPBACK
from serve_support import TLS, certified, request_for, serving
from small_models import saved

import keener

pytestmark = pytest.mark.usefixtures("in_scratch_folder")


@pytest.fixture(scope="module")
def checking():
    with card("--check") as running:
        yield running


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    path = tmp_path_factory.mktemp("vta") / "demo.onnx"
    keener.quantize(DEMO_MODEL, read_training_images(200), path)
    return path


def result_on(device, model="model.onnx", x=IMAGES):
    session = keener.InferenceSession(model, device=device)
    return session.run(None, {session.get_inputs()[0].name: x})[0]


def devices_of_layers(model):
    steps = json_of("inspect", model, "--device", "vta")["steps"]
    return [step["device"] for step in steps if step["op"].endswith(("Conv", "MatMul"))]


@pytest.mark.parametrize("form", [QuantFormat.QDQ, QuantFormat.QOperator], ids=str)
@pytest.mark.parametrize("per_channel", [False, True], ids=["per tensor", "per channel"])
@pytest.mark.parametrize("activations", [QuantType.QUInt8, QuantType.QInt8], ids=str)
def test_onnx_runtimes_models_run_on_it_without_a_race(form, per_channel, activations, checking):
    statically_quantized(
        quant_format=form,
        per_channel=per_channel,
        activation_type=activations,
        weight_type=activations if per_channel else QuantType.QInt8,
    )
    assert devices_of_layers("model.onnx") == ["vta"] * 6
    expected, found = result_on("cpu"), result_on("vta")
    np.testing.assert_allclose(found, expected, atol=1.1 * np.ptp(np.append(expected, 0)) / 255)
    np.testing.assert_array_equal(result_on(f"vta:{checking.url}"), found)


def test_the_demo_network_keeps_its_accuracy(demo):
    def accuracy(model, device):
        session = keener.InferenceSession(model, device=device)
        with ThreadPoolExecutor(2) as threads:
            batches = np.array_split(read_images(), 100)
            logits = threads.map(lambda batch: session.run(None, {"image": batch})[0], batches)
        return np.mean(np.concatenate(list(logits)).argmax(axis=1) == read_labels())

    assert devices_of_layers(demo) == ["vta"] * 5
    before, after = accuracy(DEMO_MODEL, "cpu"), accuracy(demo, "vta")
    print(f"accuracy: {before:.2%} in float32, {after:.2%} on the VTA")
    assert after > before - 0.005


def test_a_float_model_stays_on_the_cpu_and_the_command_says_so():
    saved(network())
    assert set(devices_of_layers("model.onnx")) == {"cpu"}
    np.save("x.npy", IMAGES)
    result = launch("run", "model.onnx", "-i", "x.npy", "--device", "vta")
    assert result.returncode == 0
    assert_mentions(result.stderr, "keener quantize")


def test_modelled_time_is_labelled_and_tuning_lowers_it():
    def cycles(*flags):
        report = json_of("bench", "model.onnx", "--device", "vta", "--runs", 1, "--steps", *flags)
        on_card = [step for step in report["steps"] if step["device"] == "vta"]
        assert sum(step["modelled_cycles"] for step in on_card) == report["modelled_cycles"]
        assert report["modelled_ms"] == pytest.approx(report["modelled_cycles"] / 213e3, 1e-3)
        return report["modelled_cycles"]

    statically_quantized()
    assert_mentions(text_of("bench", "model.onnx", "--device", "vta", "--runs", 1), "modelled")
    assert "modelled_ms" not in json_of("bench", "model.onnx", "--runs", 1)
    before, expected = cycles("--bank", "bank"), result_on("vta")
    tuning = ("tune", "model.onnx", "--device", "vta", "--bank", "bank", "--budget", 20)
    assert_mentions(launch(*tuning, "-o", "tuned.onnx").stdout, "overall, modelled")
    assert json.loads(launch(*tuning, "--json").stdout)["timing"] == "modelled"
    assert cycles("--bank", "bank") < before
    np.testing.assert_array_equal(result_on("vta", "tuned.onnx"), expected)


@contextmanager
def posters_card(nic):
    """In front of `nic`: only the poster's routes, with no answer to a run. It notes each call."""
    calls = []

    class Relay(BaseHTTPRequestHandler):
        def relay(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            calls.append((self.command, self.path, len(body)))
            status, answer = http.client.NOT_FOUND, b"<html>no such page</html>"
            if self.path != "/device":
                reply = nic.call(self.command, self.path, body)
                status, answer = reply.status, reply.body if self.command == "GET" else b""
            self.send_response(status)
            self.send_header("Content-Length", len(answer))
            self.end_headers()
            self.wfile.write(answer)

        do_GET = do_PUT = do_POST = relay

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer((LOOPBACK, 0), Relay) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"http://{LOOPBACK}:{server.server_port}", calls
        finally:
            server.shutdown()


def test_weights_go_once_and_then_a_run_is_an_upload_a_program_and_a_download(demo, checking):
    images = read_images()[:3]
    with posters_card(checking) as (url, calls):
        session = keener.InferenceSession(demo, device=f"vta:{url}")
        assert [method for method, *_ in calls] == ["GET"]
        session.run(None, {"image": images[:1]})
        dense_weights = max(size for *_, size in calls)
        calls.clear()
        (found,) = session.run(None, {"image": images[1:2]})
        assert [method for method, *_ in calls] == ["PUT", "POST", "GET", "GET"]
        np.testing.assert_array_equal(found, result_on("vta", demo, images[1:2]))
        calls.clear()
        session.run(None, {"image": images})
        assert max(size for *_, size in calls) < dense_weights


@pytest.mark.parametrize("is_remote", [False, True], ids=["in the process", "over HTTP"])
def test_requests_in_flight_keep_apart(is_remote, demo, checking):
    device = f"vta:{checking.url}" if is_remote else "vta"
    images = read_images()[:48, np.newaxis]
    expected = [result_on("vta", demo, image).ravel() for image in images]

    def ask(image):
        body = request_for(image.tolist())
        body["inputs"][0]["name"] = "image"
        return server.infer(body, "demo").data

    with serving(demo, "--device", device) as server, ThreadPoolExecutor(8) as clients:
        np.testing.assert_array_equal(np.float32(list(clients.map(ask, images))), expected)
    session = keener.InferenceSession(demo, device=device)
    with ThreadPoolExecutor(12) as threads:
        found = threads.map(lambda image: session.run(None, {"image": image})[0].ravel(), images)
    np.testing.assert_array_equal(list(found), expected)


def test_a_session_notices_a_restart_or_another_client_and_then_recovers():
    def assert_fails_once():
        with pytest.raises(keener.DeviceError, match="restarted, or another client"):
            session.run(None, {"x": IMAGES})
        np.testing.assert_array_equal(session.run(None, {"x": IMAGES})[0], expected)

    statically_quantized()
    np.save("x.npy", IMAGES)
    with card() as nic:
        session = keener.InferenceSession("model.onnx", device=f"vta:{nic.url}/")
        (expected,) = session.run(None, {"x": IMAGES})
        other = ("run", "model.onnx", "-i", "x.npy", "--device")
        text_of(*other, f"vta:{nic.url}?base=0x10000000&size=0x1000000")
        text_of("inspect", "model.onnx", "--device", f"vta:{nic.url}")
        np.testing.assert_array_equal(session.run(None, {"x": IMAGES})[0], expected)
        text_of(*other, f"vta:{nic.server.address('http')}")
        assert_fails_once()
    with pytest.raises(keener.DeviceError, match=nic.url):
        session.run(None, {"x": IMAGES})
    with card(port=nic.server.ports["http"]):
        assert_fails_once()


def test_the_client_has_tls_and_a_token(monkeypatch):
    statically_quantized()
    certified("server", "client")
    Path("token").write_text("s3cret\n")
    Path("client.pem").write_text(Path("client.crt").read_text() + Path("client.key").read_text())
    with card(*TLS, "--token-file", "token", "--tls-client-ca", "client.crt") as nic:
        device = f"vta:{nic.url.replace('http', 'https')}"
        for name, value, cause in [
            ("KEENER_VTA_CA", "server.crt", "certificate"),
            ("KEENER_VTA_CERT", "client.pem", nic.server.address("http")),
            ("KEENER_VTA_TOKEN", "s3\r\nX: y", "KEENER_VTA_TOKEN"),
            ("KEENER_VTA_TOKEN", "s3cret\r", "one line of ASCII"),
        ]:
            assert_mentions(error_of("inspect", "model.onnx", "--device", device), cause)
            monkeypatch.setenv(name, value)
        np.testing.assert_array_equal(result_on(device), result_on("vta"))


def test_trouble_with_a_card_is_named(checking):
    def trouble(url):
        return error_of("bench", "model.onnx", "--device", f"vta:{url}")

    statically_quantized()
    with socket.socket() as unused:
        unused.bind((LOOPBACK, 0))
        url = f"http://{LOOPBACK}:{unused.getsockname()[1]}"
        assert_mentions(trouble(url), url, "connect")
    assert_mentions(trouble(""), "no device 'vta:'", "vta:URL")
    assert_mentions(trouble("file:///dev/null"), "http://")
    assert_mentions(trouble(f"{checking.url}?bass=1"), "'bass=1'")
    assert_mentions(trouble(f"{checking.url}?base=0x40000000"), "ends at 0x40000000")
    assert_mentions(trouble(f"{checking.url}?size=8192"), "no room")
