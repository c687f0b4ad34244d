"""The manifests meet their schemas, and the real server does what they count on."""

import ast
import json
import re

import kubernetes_validate
import pytest
import yaml
from command import PROJECT, text_of
from serve_support import listening, put_model, scaler

DEPLOY = PROJECT / "deploy"
KSERVE_MODELS = PROJECT / ".cache/kserve/kserve/models"
KUBERNETES = "1.37"


def documents_in(name):
    return {one["kind"]: one for one in yaml.safe_load_all((DEPLOY / name).read_text())}


PLAIN = documents_in("kubernetes.yaml")
POD = PLAIN["Deployment"]["spec"]["template"]
RUNTIME = documents_in("kserve.yaml")["ServingRuntime"]


def validate(document):
    kubernetes_validate.validate(document, KUBERNETES, strict=True)


def kserve_fields(kind):
    """By their names in YAML: the types in KServe's generated client, which is too heavy to run."""
    (text,) = [
        text
        for file in KSERVE_MODELS.glob("v1alpha1_*.py")
        if f"class {kind}(" in (text := file.read_text())
    ]
    tables = {
        name: ast.literal_eval(re.search(rf"{name} = (\{{.*?\}})", text, re.S)[1])
        for name in ("attribute_map", "openapi_types")
    }
    return {key: tables["openapi_types"][name] for name, key in tables["attribute_map"].items()}


def validate_for_kserve(value, kind):
    if item := re.fullmatch(r"(?:list\[|dict[(\[]str, )(.*).", kind):
        assert isinstance(value, list if kind.startswith("list") else dict)
        for one in value if isinstance(value, list) else value.values():
            validate_for_kserve(one, item[1])
    elif kind.startswith("V1alpha1"):
        fields = kserve_fields(kind)
        for key, one in value.items():
            validate_for_kserve(one, fields[key])
    elif kind in ("V1ObjectMeta", "V1Container"):
        pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "pod"}}
        validate(
            pod
            | ({"spec": {"containers": [value]}} if "Container" in kind else {"metadata": value})
        )
    else:
        assert type(value).__name__ == kind


@pytest.mark.parametrize("kind", ["Deployment", "Service", "HorizontalPodAutoscaler"])
def test_kubernetes_schema(kind):
    validate(PLAIN[kind])
    with pytest.raises(kubernetes_validate.ValidationError):
        validate(PLAIN[kind] | {"spec": PLAIN[kind]["spec"] | {"misspelt": 1}})


def test_kserve_schema():
    validate_for_kserve(RUNTIME, "V1alpha1ServingRuntime")
    with pytest.raises(KeyError):
        validate_for_kserve({"supportedModelFormats": [{"kind": 1}]}, "V1alpha1ServingRuntimeSpec")


def server_with(arguments):
    command, _mount, *flags = arguments
    return listening(command, put_model(scaler()), *flags)


def test_the_images_are_of_this_version():
    containers = POD["spec"]["containers"] + RUNTIME["spec"]["containers"]
    assert {one["image"] for one in containers} == {":".join(text_of("--version").split())}


def test_the_images_own_command_listens_on_the_ports_that_it_exposes():
    lines = re.findall(r"^(CMD|EXPOSE) (.*)", (DEPLOY / "Containerfile").read_text(), re.M)
    with server_with(json.loads(dict(lines)["CMD"])) as server:
        assert list(map(str, server.ports.values())) == dict(lines)["EXPOSE"].split()


def test_the_deployments_ports_and_probes_answer():
    (container,) = POD["spec"]["containers"]
    assert container["args"][1] == container["volumeMounts"][0]["mountPath"]
    with server_with(container["args"]) as server:
        assert server.ports == {one["name"]: one["containerPort"] for one in container["ports"]}
        assert str(server.ports["metrics"]) == POD["metadata"]["annotations"]["prometheus.io/port"]
        for probe in ("startupProbe", "readinessProbe", "livenessProbe"):
            assert container[probe]["httpGet"]["port"] == "http"
            assert server.get(container[probe]["httpGet"]["path"]).status == 200


def test_the_runtime_listens_where_kserve_expects():
    with server_with(RUNTIME["spec"]["containers"][0]["args"]) as server:
        metrics = int(RUNTIME["spec"]["annotations"]["prometheus.kserve.io/port"])
        assert server.ports == {"http": 8080, "grpc": 9000, "metrics": metrics}


def test_the_autoscalers_metrics_exist_before_the_first_request():
    rules = yaml.safe_load((DEPLOY / "prometheus-adapter.yaml").read_text())["rules"]
    wanted = PLAIN["HorizontalPodAutoscaler"]["spec"]["metrics"]
    assert [one["pods"]["metric"]["name"] for one in wanted] == [r["name"]["as"] for r in rules]
    used = {
        name
        for rule in rules
        for name in re.findall(r"(\w+)\{", rule["seriesQuery"] + " " + rule["metricsQuery"])
    }
    with server_with(POD["spec"]["containers"][0]["args"]) as server:
        assert len(used) == 3
        assert used <= set(re.findall(r"^\w+", server.metrics(), re.M))
