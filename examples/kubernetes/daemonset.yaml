# One agent on each node tails the container logs into Kafka. Not run in a cluster: see README.md.
apiVersion: v1
kind: ConfigMap
metadata:
  name: sluice-node
data:
  agent.toml: |
    [agent]
    data_dir = "/var/lib/sluice"   # on the node, so that a new pod goes on where the last one was

    [sources.containers]
    type = "taildir"
    paths = ["/var/log/pods/*/*/*.log"]
    exclude = ["/var/log/pods/*_sluice-node-*/**"]
    format = "container"   # adds the headers timestamp, stream, namespace, pod and container
    multiline = { preset = ["java", "python", "go"] }
    headers = { node = "${NODE_NAME}" }
    channels = ["buffer"]

    [channels.buffer]
    type = "file"   # outlasts the rotation of the logs while Kafka is down
    max_bytes = "1GiB"

    [sinks.out]
    type = "kafka"
    channel = "buffer"
    brokers = ["${KAFKA}"]
    topic = "container-logs"
    id_header = "sluice_id"

    [monitoring]
    listen = "0.0.0.0:41414"
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: sluice-node
spec:
  selector:
    matchLabels: { app: sluice-node }
  template:
    metadata:
      labels: { app: sluice-node }
    spec:
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 60
      tolerations:
        - { operator: Exists, effect: NoSchedule }
      containers:
        - name: sluice
          image: registry.example.com/sluice:VERSION
          args: [run, /etc/sluice/agent.toml, --log-format=json]
          env:
            - { name: KAFKA, value: "kafka:9092" }
            - name: NODE_NAME
              valueFrom:
                fieldRef: { fieldPath: spec.nodeName }
          ports:
            - { name: monitoring, containerPort: 41414 }
          readinessProbe:
            httpGet: { path: /readyz, port: monitoring }
          resources:
            requests: { cpu: 100m, memory: 64Mi }
            limits: { memory: 512Mi }
          securityContext:
            runAsUser: 0 # the logs belong to root
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
            seccompProfile: { type: RuntimeDefault }
          volumeMounts:
            - { name: config, mountPath: /etc/sluice, readOnly: true }
            - { name: logs, mountPath: /var/log/pods, readOnly: true }
            - { name: data, mountPath: /var/lib/sluice }
      volumes:
        - { name: config, configMap: { name: sluice-node } }
        - { name: logs, hostPath: { path: /var/log/pods } }
        - { name: data, hostPath: { path: /var/lib/sluice-node, type: DirectoryOrCreate } }
