# Keener as a runtime of KServe. An InferenceService chooses it with `runtime: keener`.
apiVersion: serving.kserve.io/v1alpha1
kind: ServingRuntime
metadata:
  name: keener
spec:
  annotations:
    prometheus.kserve.io/path: /metrics
    prometheus.kserve.io/port: "8002"
  supportedModelFormats:
    - {name: onnx, version: "1"}
    - {name: nnef, version: "1"}
  protocolVersions: [v2, grpc-v2]
  containers:
    - name: kserve-container
      image: keener:0.1.0
      args: [serve, /mnt/models, --ip=0.0.0.0, --http-port=8080, --grpc-port=9000]
      # The limit on CPUs sets the number of threads.
      resources:
        requests: {cpu: "2", memory: 2Gi}
        limits: {cpu: "2", memory: 2Gi}
      securityContext:
        allowPrivilegeEscalation: false
        capabilities: {drop: [ALL]}
        readOnlyRootFilesystem: true
        runAsNonRoot: true
