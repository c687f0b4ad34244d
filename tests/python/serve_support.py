"""Running `keener serve` on loopback, and speaking to it without a client library."""

import http.client
import json
import re
import signal
import socket
import subprocess
import threading
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from command import COMMAND, wait_until
from onnx import helper
from remote_support import LOOPBACK, openssl
from small_models import model_of, port, saved

ANY_PORTS = ("--http-port", 0, "--grpc-port", 0, "--metrics-port", 0)
TLS = ("--tls-cert", "server.crt", "--tls-key", "server.key")
JSON_LENGTH = "Inference-Header-Content-Length"
FOR_EVER = 2**62
PATIENCE = 120


@dataclass
class Answer:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self):
        return json.loads(self.body[: int(self.headers.get(JSON_LENGTH, len(self.body)))])

    @property
    def data(self):
        assert self.status == 200, self.body
        return self.json["outputs"][0]["data"]


def certified(*names):
    for name in names:
        openssl(
            f"req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={name}"
            f" -addext subjectAltName=IP:{LOOPBACK} -keyout {name}.key -out {name}.crt",
            ".",
        )


def answer_from(connection):
    with closing(http.client.HTTPResponse(connection)) as response:
        response.begin()
        return Answer(response.status, response.headers, response.read())


def request_bytes(method, path, body=b"", headers=None):
    body = body if isinstance(body, bytes) else json.dumps(body).encode()
    fields = {"Host": LOOPBACK, "Content-Length": len(body)} | (headers or {})
    lines = [f"{name}: {value}\r\n" for name, value in fields.items() if value is not None]
    return f"{method} {path} HTTP/1.1\r\n{''.join(lines)}\r\n".encode() + body


@dataclass
class Server:
    process: subprocess.Popen
    log: list = field(default_factory=list)
    ports: dict = field(default_factory=dict)

    def address(self, protocol):
        return f"{LOOPBACK}:{self.ports[protocol]}"

    def connect(self, protocol="http"):
        return socket.create_connection((LOOPBACK, self.ports[protocol]), timeout=PATIENCE)

    def send(self, data, protocol="http"):
        with self.connect(protocol) as connection:
            connection.sendall(data)
            return answer_from(connection)

    def get(self, path, headers=None):
        return self.send(request_bytes("GET", path, headers=headers))

    def post(self, path, body=b"", headers=None):
        return self.send(request_bytes("POST", path, body, headers))

    def infer(self, body, model="model", headers=None):
        return self.post(f"/v2/models/{model}/infer", body, headers)

    def begin(self, body, model="model"):
        """Sends a request, and returns its connection."""
        connection = self.connect()
        connection.sendall(request_bytes("POST", f"/v2/models/{model}/infer", body))
        return connection

    def metrics(self):
        return self.send(request_bytes("GET", "/metrics"), "metrics").body.decode()

    def metric(self, name, **labels):
        """The sum of the samples that have these labels."""
        samples = re.findall(rf"^{name}(\{{.*\}})? (\S+)$", self.metrics(), re.MULTILINE)
        wanted = [f'{key}="{value}"' for key, value in labels.items()]
        return sum(float(value) for found, value in samples if all(w in found for w in wanted))

    def await_metric(self, name, value, **labels):
        wait_until(lambda: self.metric(name, **labels) == value)

    def await_log(self, text):
        wait_until(lambda: any(text in line for line in self.log))

    @contextmanager
    def occupied(self, model="model"):
        """Keeps a core running a `counter` until the block ends."""
        with self.begin(count_to(FOR_EVER), model) as connection:
            self.await_metric("nv_inference_pending_request_count", 1)
            yield connection


def serving(models, *flags, **options):
    return listening("serve", models, *ANY_PORTS, *flags, **options)


@contextmanager
def listening(*arguments, ending=signal.SIGTERM):
    """Afterwards the server must stop cleanly, which is when the sanitizers report.

    `ending` says what the test sends it, if that is not the usual signal.
    """
    command = [COMMAND, *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "errors": "replace"}
    with subprocess.Popen(command, start_new_session=True, **pipes) as process:
        server = Server(process)
        try:
            for line in process.stderr:
                server.log.append(line)
                if line.startswith("keener: ready"):
                    break
            found = re.findall(r"(http|grpc|metrics)[ s:]\S+:(\d+)", server.log[-1])
            assert found, server.log
            server.ports = {name: int(number) for name, number in found}
            reader = threading.Thread(target=lambda: [*map(server.log.append, process.stderr)])
            reader.start()
            yield server
            process.terminate()
            status = process.wait(PATIENCE)
            reader.join()
            assert status == (-ending if ending == signal.SIGKILL else 0), "".join(server.log)
        finally:
            process.kill()


def tensor(name, data, shape=None, datatype="FP32"):
    shape = np.shape(data) if shape is None else shape
    return {"name": name, "datatype": datatype, "shape": list(shape), "data": data}


def request_for(data, **parameters):
    return {"inputs": [tensor("x", data)], "parameters": parameters}


def binary_request(array, claimed_bytes=None, **members):
    """The body and the headers for a float32 input 'x'."""
    entry = tensor("x", None, array.shape)
    entry["parameters"] = {"binary_data_size": claimed_bytes or array.nbytes}
    text = json.dumps({"inputs": [entry], **members}).encode()
    return text + array.tobytes(), {JSON_LENGTH: len(text)}


def scaler(factor=2, shape=("batch", 3)):
    nodes = [helper.make_node("Mul", ["x", "factor"], ["y"])]
    ports = [port("x", shape=shape)], [port("y", shape=shape)]
    return model_of(nodes, *ports, factor=np.float32(factor))


def counter():
    """Counts to its input, and so runs for as long as a test likes."""
    scalar = {"dtype": np.int64, "shape": []}
    body = helper.make_graph(
        [
            helper.make_node("Identity", ["going"], ["goes_on"]),
            helper.make_node("Add", ["so_far", "one"], ["next"]),
        ],
        "body",
        [port("turn", **scalar), port("going", bool, []), port("so_far", **scalar)],
        [port("goes_on", bool, []), port("next", **scalar)],
    )
    nodes = [
        helper.make_node("Squeeze", ["x"], ["turns"]),
        helper.make_node("Loop", ["turns", "", "zero"], ["y"], body=body),
    ]
    ports = [port("x", np.int64, [1])], [port("y", **scalar)]
    return model_of(nodes, *ports, zero=np.int64(0), one=np.int64(1))


def count_to(number, **parameters):
    return {"inputs": [tensor("x", [number], datatype="INT64")], "parameters": parameters}


def put_model(model, name="model", version=1, config=None, repository="repository"):
    folder = Path(repository, name, str(version))
    folder.mkdir(parents=True, exist_ok=True)
    saved(model, folder / "model.onnx")
    if config is not None:
        text = config if isinstance(config, bytes) else config.encode()
        (folder.parent / "config.pbtxt").write_bytes(text)
    return repository
