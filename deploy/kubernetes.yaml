# Keener's server on plain Kubernetes. It needs a volume claim, `models`, that holds a model
# repository; and, to scale, Prometheus and its adapter with the rules in prometheus-adapter.yaml.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: keener
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: keener
  template:
    metadata:
      labels:
        app.kubernetes.io/name: keener
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8002"
    spec:
      automountServiceAccountToken: false
      # The pause before stopping, and the 30 s for which the server answers what it has taken
      terminationGracePeriodSeconds: 40
      containers:
        - name: keener
          image: keener:0.1.0
          args: [serve, /models, --ip=0.0.0.0, --deadline-ms=1000]
          ports:
            - {name: http, containerPort: 8000}
            - {name: grpc, containerPort: 8001}
            - {name: metrics, containerPort: 8002}
          # The limit on CPUs sets the number of threads. Equal requests let the node pin them.
          resources:
            requests: {cpu: "2", memory: 2Gi}
            limits: {cpu: "2", memory: 2Gi}
          # The ports open only once every model is loaded and warm.
          startupProbe:
            httpGet: {path: /v2/health/ready, port: http}
            periodSeconds: 1
            failureThreshold: 600
          readinessProbe:
            httpGet: {path: /v2/health/ready, port: http}
            periodSeconds: 2
          livenessProbe:
            httpGet: {path: /v2/health/live, port: http}
          # Requests keep coming until the Service has heard that the pod is going.
          lifecycle:
            preStop:
              exec:
                command: [sleep, "5"]
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            readOnlyRootFilesystem: true
            runAsNonRoot: true
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - {name: models, mountPath: /models, readOnly: true}
      volumes:
        - name: models
          persistentVolumeClaim: {claimName: models, readOnly: true}
---
apiVersion: v1
kind: Service
metadata:
  name: keener
spec:
  selector:
    app.kubernetes.io/name: keener
  ports:
    - {name: http, port: 8000, targetPort: http}
    - {name: grpc, port: 8001, targetPort: grpc, appProtocol: kubernetes.io/h2c}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: keener
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: keener}
  minReplicas: 2
  maxReplicas: 10
  metrics:
    # Not the CPUs' use, which stops at the limit while the queue goes on growing
    - type: Pods
      pods:
        metric: {name: keener_requests_per_thread}
        target: {type: AverageValue, averageValue: 700m}
    # A deadline keeps the queue short, and then only refusals show how much is missing.
    - type: Pods
      pods:
        metric: {name: keener_refusals_per_second}
        target: {type: AverageValue, averageValue: "1"}
