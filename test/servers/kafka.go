package servers

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/IBM/sarama"
)

const kafkaVersion = "4.4.0"

// KafkaConfig describes a broker. The zero value is a plain one on a free port.
type KafkaConfig struct {
	// Port is that of the plaintext listener. Zero picks a free one.
	Port int
	// Listeners names further listeners by protocol: "SSL", "SASL_PLAINTEXT"
	// or "SASL_SSL". Each gets a free port.
	Listeners []string
	// Properties add to and override the broker's server.properties.
	Properties map[string]string
}

// Kafka is a broker, by itself or in a [KafkaCluster]. It creates topics on first use.
type Kafka struct {
	server
	// Addr is the host:port of the plaintext listener.
	Addr string
	// Listeners holds the host:port of every listener, by name.
	Listeners map[string]string

	lib string
	// node, clusterID and controllerPort place it in a cluster. The node with the id 1 is the controller too.
	node           int
	clusterID      string
	controllerPort int
}

// StartKafka returns a broker that is ready for clients. Close it when done.
func StartKafka(ctx context.Context, config KafkaConfig) (*Kafka, error) {
	controllerPort, err := freePort()
	if err != nil {
		return nil, err
	}
	return startKafkaNode(ctx, config, &Kafka{node: 1, clusterID: newClusterID(), controllerPort: controllerPort})
}

func fetchKafka(ctx context.Context) (string, error) {
	return fetch(ctx, "kafka",
		jar("org.apache.kafka", "kafka_2.13", kafkaVersion),
		jar("org.apache.kafka", "kafka-tools", kafkaVersion),
		jar("org.slf4j", "slf4j-simple", "1.7.36"))
}

func startKafkaNode(ctx context.Context, config KafkaConfig, k *Kafka) (_ *Kafka, err error) {
	k.lib, err = fetchKafka(ctx)
	if err != nil {
		return nil, err
	}
	k.Listeners = map[string]string{}
	if err := k.launch(ctx, "kafka", func() error { return k.prepare(ctx, config) }); err != nil {
		return nil, err
	}
	return k, nil
}

// newClusterID returns 16 random bytes in base64. Every cluster has its own id, as real ones do: event ids depend on it.
func newClusterID() string { return rand.Text()[:21] + "A" }

// Freeze suspends a running broker. It then accepts connections and says nothing, until Thaw.
func (k *Kafka) Freeze() error { return Freeze(k.processes[0].pid) }

// Thaw lets a frozen broker go on. One that is not running is left as it is.
func (k *Kafka) Thaw() error {
	if !k.processes[0].running() {
		return nil
	}
	return syscall.Kill(k.processes[0].pid, syscall.SIGCONT)
}

// CreateTopic makes a topic. One that is made on first use has a single partition.
func (k *Kafka) CreateTopic(name string, partitions int32) error {
	config := sarama.NewConfig()
	config.Admin.Timeout = patience
	config.Net.ReadTimeout = patience
	admin, err := sarama.NewClusterAdmin([]string{k.Addr}, config)
	if err != nil {
		return err
	}
	defer admin.Close()
	return admin.CreateTopic(name, &sarama.TopicDetail{NumPartitions: partitions, ReplicationFactor: 1}, false)
}

// Tool returns a command that runs one of Kafka's own programs:
//
//	k.Tool(ctx, "org.apache.kafka.tools.ConsoleProducer", "--bootstrap-server", k.Addr, "--topic", "logs")
func (k *Kafka) Tool(ctx context.Context, class string, args ...string) *exec.Cmd {
	java := javaArgs(k.lib, "-Xmx512m", "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", class)
	return exec.CommandContext(ctx, java[0], append(java[1:], args...)...)
}

func (k *Kafka) prepare(ctx context.Context, config KafkaConfig) error {
	names := append([]string{"PLAINTEXT"}, config.Listeners...)
	ports := make([]int, len(names))
	ports[0] = config.Port
	if k.node == 1 {
		names = append(names, "CONTROLLER")
		ports = append(ports, k.controllerPort)
	}
	if err := assignPorts(ports); err != nil {
		return err
	}
	for i, name := range names {
		k.Listeners[name] = loopback(ports[i])
	}
	k.Addr = k.Listeners["PLAINTEXT"]

	properties := k.defaults()
	maps.Copy(properties, config.Properties)
	file := filepath.Join(k.dir, "server.properties")
	if err := writeProperties(file, properties); err != nil {
		return err
	}
	if _, err := run(k.Tool(ctx, "kafka.tools.StorageTool", "format", "--cluster-id", k.clusterID, "--config", file)); err != nil {
		return fmt.Errorf("format kafka's storage: %w", err)
	}
	k.processes = []*process{{
		name:  "kafka",
		args:  javaArgs(k.lib, "-Xmx1g", "kafka.Kafka", file),
		ports: ports,
		ready: logged("Kafka Server started"),
	}}
	return nil
}

func (k *Kafka) defaults() map[string]string {
	var listeners []string
	for name, addr := range k.Listeners {
		listeners = append(listeners, name+"://"+addr)
	}
	roles := "broker"
	if k.node == 1 {
		roles = "broker,controller"
	}
	return map[string]string{
		"process.roles":                  roles,
		"node.id":                        strconv.Itoa(k.node),
		"log.dirs":                       filepath.Join(k.dir, "data"),
		"listeners":                      strings.Join(listeners, ","),
		"listener.security.protocol.map": "CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,SSL:SSL,SASL_PLAINTEXT:SASL_PLAINTEXT,SASL_SSL:SASL_SSL",
		"controller.listener.names":      "CONTROLLER",
		"controller.quorum.voters":       "1@" + loopback(k.controllerPort),

		"group.initial.rebalance.delay.ms":         "0",
		"log.retention.ms":                         "-1", // tests write records with old times
		"offsets.topic.num.partitions":             "1",
		"offsets.topic.replication.factor":         "1",
		"transaction.state.log.min.isr":            "1",
		"transaction.state.log.num.partitions":     "1",
		"transaction.state.log.replication.factor": "1",
	}
}

// writeProperties writes a Java properties file. A value may have several lines, as PEM does.
func writeProperties(file string, properties map[string]string) error {
	escape := strings.NewReplacer(`\`, `\\`, "\n", `\n`)
	var text []byte
	for key, value := range properties {
		text = fmt.Appendf(text, "%s=%s\n", key, escape.Replace(value))
	}
	return os.WriteFile(file, text, 0o600)
}
