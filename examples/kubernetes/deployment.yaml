# Agents in one consumer group index the topic. Not run in a cluster: see README.md.
apiVersion: v1
kind: ConfigMap
metadata:
  name: sluice-indexer
data:
  agent.toml: |
    # Kafka keeps the offsets and the dead letters, so a pod needs no lasting disk.
    [agent]
    data_dir = "/var/lib/sluice"

    [clusters.kafka]
    brokers = ["${KAFKA}"]

    [sources.logs]
    type = "kafka"
    cluster = "kafka"
    topics = ["container-logs"]
    group = "sluice-indexer"
    id_header = "sluice_id"
    channels = ["documents"]

    [channels.documents]
    type = "memory"

    [sinks.search]
    type = "elasticsearch"
    channel = "documents"
    urls = ["${ELASTICSEARCH}"]
    index = "containers-%Y.%m.%d"
    headers = ["node", "namespace", "pod", "container", "stream"]   # these win over fields that a program logs
    index_template = "logs"   # needs the cluster privilege manage_index_templates

    [dead_letters]
    channel = "rejected"

    [channels.rejected]
    type = "kafka"
    cluster = "kafka"
    topic = "container-logs-rejected"
    group = "sluice-rejected"

    [monitoring]
    listen = "0.0.0.0:41414"
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: sluice-indexer
spec:
  replicas: 3 # up to the topic's partitions
  selector:
    matchLabels: { app: sluice-indexer }
  template:
    metadata:
      labels: { app: sluice-indexer }
    spec:
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 60
      containers:
        - name: sluice
          image: registry.example.com/sluice:VERSION
          args: [run, /etc/sluice/agent.toml, --log-format=json]
          env:
            - { name: KAFKA, value: "kafka:9092" }
            - { name: ELASTICSEARCH, value: "http://elasticsearch:9200" }
          ports:
            - { name: monitoring, containerPort: 41414 }
          readinessProbe:
            httpGet: { path: /readyz, port: monitoring }
          resources:
            requests: { cpu: 500m, memory: 256Mi }
            limits: { memory: 1Gi }
          securityContext:
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
            seccompProfile: { type: RuntimeDefault }
          volumeMounts:
            - { name: config, mountPath: /etc/sluice, readOnly: true }
            - { name: data, mountPath: /var/lib/sluice }
      volumes:
        - { name: config, configMap: { name: sluice-indexer } }
        - { name: data, emptyDir: {} }
