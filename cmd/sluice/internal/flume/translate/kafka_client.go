package translate

import (
	"cmp"
	"os"
	"regexp"
	"strings"
)

// clientTuning are the settings of Kafka's client that change no record.
var clientTuning = strings.Fields(`acks batch.size buffer.memory linger.ms retries retry.backoff.ms max.block.ms max.request.size
	request.timeout.ms delivery.timeout.ms max.in.flight.requests.per.connection enable.idempotence enable.auto.commit
	auto.commit.interval.ms max.poll.records max.poll.interval.ms heartbeat.interval.ms fetch.min.bytes fetch.max.bytes
	fetch.max.wait.ms max.partition.fetch.bytes partition.assignment.strategy send.buffer.bytes receive.buffer.bytes
	metadata.max.age.ms connections.max.idle.ms reconnect.backoff.ms reconnect.backoff.max.ms ssl.protocol ssl.enabled.protocols
	ssl.keystore.type ssl.truststore.type`)

// kafkaClient reads the settings of a consumer, a producer, or both. Sluice has one client, so the first wins.
func (s *scope) kafkaClient(prefixes ...string) {
	key := func(name string) string { return s.firstSet(prefixes[0]+name, prefixes[len(prefixes)-1]+name) }
	s.copyKey(key("client.id"), "client_id")
	protocol := s.choice(key("security.protocol"), "PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL")
	tls := tlsTable{}
	s.trustStore(tls, key("ssl.truststore.location"), key("ssl.truststore.password"))
	s.keyStore(tls, key("ssl.keystore.location"), key("ssl.keystore.password"))
	s.password(tls, "key_password", key("ssl.key.password"), "")
	s.markUsed(key("ssl.endpoint.identification.algorithm")) // Sluice always checks the broker's name
	if strings.HasSuffix(protocol, "SSL") {
		s.Set("tls", tls)
	}
	mechanism := key("sasl.mechanism")
	jaas := key("sasl.jaas.config")
	service := key("sasl.kerberos.service.name")
	if strings.HasPrefix(protocol, "SASL") {
		s.kafkaLogin(mechanism, jaas, service)
	}
	for _, prefix := range prefixes {
		for _, name := range clientTuning {
			s.ignoreTuning(prefix + name)
		}
		for _, name := range []string{"partitioner.class", "interceptor.classes", "key.serializer", "value.serializer", "key.deserializer", "value.deserializer"} {
			if class := s.text(prefix+name, ""); strings.HasPrefix(class, "org.apache.kafka.") {
				s.warnUnsupported(prefix+name, "keys and values are bytes, and the key picks the partition")
			} else if class != "" {
				s.needClass(prefix+name, "do its work in a Wasm interceptor, which can also set partitionIdHeader; see `sluice filter new`")
			}
		}
	}
}

var (
	jaasSection = regexp.MustCompile(`(?s)\bKafkaClient\s*\{(.*?)\}\s*;`)
	jaasOption  = regexp.MustCompile(`(\w+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|'([^']*)'|([^\s;]+))`)
	jaasEscape  = regexp.MustCompile(`\\(.)`)
)

func (s *scope) kafkaLogin(mechanismKey, jaasKey, serviceKey string) {
	jaas := s.text(jaasKey, "")
	if file := s.System["java.security.auth.login.config"]; jaas == "" && file != "" {
		text, err := ReadFile(s.absolute(file))
		if err != nil {
			s.refuse(mechanismKey, "%v", err)
		} else if match := jaasSection.FindSubmatch(text); match != nil {
			jaas = string(match[1])
		}
	}
	options := map[string]string{}
	for _, match := range jaasOption.FindAllStringSubmatch(jaas, -1) {
		options[match[1]] = jaasEscape.ReplaceAllString(match[2], "$1") + match[3] + match[4]
	}
	sasl := map[string]any{"mechanism": strings.ToLower(s.text(mechanismKey, "GSSAPI"))}
	switch mechanism := sasl["mechanism"].(string); {
	case mechanism == "gssapi" && options["principal"] != "" && options["keyTab"] != "":
		sasl["username"] = options["principal"]
		sasl["keytab"] = s.absolute(options["keyTab"])
		sasl["service_name"] = s.text(serviceKey, cmp.Or(options["serviceName"], "kafka"))
		if file := s.kerberosConfig(); file != "" {
			sasl["kerberos_config"] = file
		}
	case (mechanism == "plain" || strings.HasPrefix(mechanism, "scram-")) && options["username"] != "":
		sasl["username"] = options["username"]
		sasl["password"] = options["password"]
	case jaas == "":
		s.refuse(mechanismKey, "SASL has no login, without which Flume stops too; set %s, or give the "+
			"-Djava.security.auth.login.config=FILE that Flume gets", jaasKey)
	default:
		s.refuse(mechanismKey, "the login is not supported: %s needs a principal and a keyTab for GSSAPI, or a username and a password for "+
			"PLAIN or SCRAM", jaasKey)
	}
	s.Set("sasl", sasl)
}

func (t *translation) kerberosConfig() string {
	if file := cmp.Or(t.System["java.security.krb5.conf"], os.Getenv("KRB5_CONFIG")); file != "" {
		return t.absolute(file)
	}
	return ""
}
