//go:build integration

package kafka

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/IBM/sarama"

	"github.com/sluice-stream/sluice/connectors/internal/tlsconfig/tlstest"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
	"github.com/sluice-stream/sluice/test/servers"
)

const password = "s3cret pass"

// secured is a broker that wants a client certificate on one listener, and a login over TLS on another.
// It lets every user do everything, except that "guest" may not touch the topic "private".
type secured struct {
	*servers.Kafka
	ca  *tlstest.CA
	kdc *servers.KDC
}

func startSecured(t *testing.T) secured {
	s := secured{ca: tlstest.NewCA(t), kdc: servers.ForTest(t, servers.StartKDC, servers.KDCConfig{})}
	cert, key := s.ca.Issue("broker")
	const login = "listener.name.sasl_ssl.%s.sasl.jaas.config"
	const principal = "kafka/127.0.0.1"
	const scram = "org.apache.kafka.common.security.scram.ScramLoginModule required;"
	t.Setenv("JAVA_TOOL_OPTIONS", "-Djava.security.krb5.conf="+s.kdc.Conf)
	s.Kafka = servers.ForTest(t, servers.StartKafka, servers.KafkaConfig{
		Listeners: []string{"SSL", "SASL_SSL"},
		Properties: map[string]string{
			"ssl.keystore.type":                 "PEM",
			"ssl.keystore.certificate.chain":    string(must(os.ReadFile(string(cert)))),
			"ssl.keystore.key":                  string(must(os.ReadFile(string(key)))),
			"ssl.truststore.type":               "PEM",
			"ssl.truststore.location":           string(s.ca.File),
			"listener.name.ssl.ssl.client.auth": "required",

			"sasl.enabled.mechanisms":           "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,GSSAPI",
			"sasl.kerberos.service.name":        "kafka",
			fmt.Sprintf(login, "scram-sha-256"): scram,
			fmt.Sprintf(login, "scram-sha-512"): scram,
			fmt.Sprintf(login, "plain"): fmt.Sprintf(
				"org.apache.kafka.common.security.plain.PlainLoginModule required user_sluice=%q user_guest=%[1]q;", password),
			fmt.Sprintf(login, "gssapi"): fmt.Sprintf(
				`com.sun.security.auth.module.Krb5LoginModule required useKeyTab=true storeKey=true keyTab=%q principal="%s@%s";`,
				must(s.kdc.Keytab(t.Context(), principal)), principal, s.kdc.Realm),

			"authorizer.class.name":          "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
			"allow.everyone.if.no.acl.found": "true",
			"super.users":                    "User:ANONYMOUS",
		},
	})

	config := sarama.NewConfig()
	config.Version = sarama.V2_8_0_0
	a := must(sarama.NewClusterAdmin([]string{s.Addr}, config))
	defer a.Close()
	for _, mechanism := range []sarama.ScramMechanismType{sarama.SCRAM_MECHANISM_SHA_256, sarama.SCRAM_MECHANISM_SHA_512} {
		must(a.UpsertUserScramCredentials([]sarama.AlterUserScramCredentialsUpsert{
			{Name: "sluice", Mechanism: mechanism, Iterations: 4096, Salt: []byte("salt"), Password: []byte(password)},
		}))
	}
	private := sarama.Resource{ResourceType: sarama.AclResourceTopic, ResourceName: "private", ResourcePatternType: sarama.AclPatternLiteral}
	check(t, a.CreateACLs([]*sarama.ResourceAcls{{Resource: private, Acls: []*sarama.Acl{
		{Principal: "User:guest", Host: "*", Operation: sarama.AclOperationAll, PermissionType: sarama.AclPermissionDeny},
	}}}))
	return s
}

// login returns the keys for the SASL listener.
func (s secured) login(mechanism, user, proof string) string {
	return fmt.Sprintf("brokers = '%s'\ntls.ca_file = '%s'\nsasl = { mechanism = '%s', username = '%s', %s }",
		s.Listeners["SASL_SSL"], s.ca.File, mechanism, user, proof)
}

// roundTrip is an agent that writes to a topic, reads it back, and passes that through a Kafka channel.
func roundTrip(cluster, topic string) agenttest.Setup {
	return agenttest.Setup{Components: []pipeline.Definition{Source, Sink, Channel}, Config: fmt.Sprintf(`
		agent.shutdown_timeout = "1s"
		sources.in = { type = "feed", channels = "first" }
		channels.first.type = "file"
		sinks.write = { type = "kafka", cluster = "main", channel = "first", topic = "%[1]s" }
		sources.read = { type = "kafka", cluster = "main", channels = "second", topics = "%[1]s", group = "%[1]s", refresh_interval = "200ms" }
		channels.second = { type = "kafka", cluster = "main", topic = "%[1]s-channel", group = "%[1]s-channel" }
		sinks.out = { type = "capture", channel = "second" }
		[clusters.main]
		%s`, topic, cluster)}
}

func TestSecuredModes(t *testing.T) {
	s := startSecured(t)
	cert, key := s.ca.Issue("sluice")
	mutual := fmt.Sprintf("brokers = '%s'\ntls = { ca_file = '%s', cert_file = '%s', key_file = '%s' }", s.Listeners["SSL"], s.ca.File, cert, key)
	known := "password = '" + password + "'"
	keytab := fmt.Sprintf("keytab = '%s', kerberos_config = '%s'", must(s.kdc.Keytab(t.Context(), "sluice")), s.kdc.Conf)

	for name, cluster := range map[string]string{
		"mutual-tls": mutual,
		"plain":      s.login("plain", "sluice", known),
		"scram-256":  s.login("scram-sha-256", "sluice", known),
		"scram-512":  s.login("scram-sha-512", "sluice", known),
		"kerberos":   s.login("gssapi", "sluice@"+s.kdc.Realm, keytab),
	} {
		t.Run(name, func(t *testing.T) {
			a := agenttest.Start(t, roundTrip(cluster, name))
			a.Feed("in", numbered(0, 100)...)
			sameBodies(t, a.Await("out", 100), numbered(0, 100))
		})
	}

	t.Run("rights to the state topic", func(t *testing.T) { s.testStateRights(t, s.login("plain", "guest", known)) })

	for why, cluster := range map[string]string{
		"unknown authority":        strings.Replace(mutual, string(s.ca.File), string(tlstest.NewCA(t).File), 1),
		"Authentication failed":    s.login("scram-sha-512", "sluice", "password = 'wrong s3cret'"),
		"not authorized to access": s.login("plain", "guest", known),
	} {
		t.Run("refused: "+why, func(t *testing.T) {
			a := agenttest.Start(t, roundTrip(cluster, "private"))
			a.Feed("in", numbered(0, 10)...)
			agenttest.Eventually(t, "health is red", func() bool { return a.Component("write").Health != nil && a.Component("read").Health != nil })
			for _, name := range []string{"write", "read"} {
				if health := a.Component(name).Health; !strings.Contains(health.Error(), why) {
					t.Errorf("the health of %s is: %v", name, health)
				}
			}
			if queued := a.Component("first").Queued; queued != 10 || a.DeadLetters() != nil || strings.Contains(a.Log(), "s3cret") {
				t.Errorf("%d events wait, the dead letters are %v, and the log is\n%s", queued, a.DeadLetters(), a.Log())
			}
		})
	}
}

// testStateRights takes the keys with which "guest" logs in.
func (s secured) testStateRights(t *testing.T, login string) {
	config := sarama.NewConfig()
	config.Version = sarama.V2_8_0_0
	cluster := must(sarama.NewClusterAdmin([]string{s.Addr}, config))
	defer cluster.Close()
	topic := sarama.Resource{ResourceType: sarama.AclResourceTopic, ResourceName: "sluice-state-rights", ResourcePatternType: sarama.AclPatternLiteral}
	allow := func(user string, operations ...sarama.AclOperation) {
		acls := &sarama.ResourceAcls{Resource: topic}
		for _, operation := range operations {
			acls.Acls = append(acls.Acls, &sarama.Acl{Principal: "User:" + user, Host: "*", Operation: operation, PermissionType: sarama.AclPermissionAllow})
		}
		check(t, cluster.CreateACLs([]*sarama.ResourceAcls{acls}))
	}
	allow("sluice", sarama.AclOperationAll) // which closes the topic to all others
	send := func() {
		a := agenttest.Start(t, setup("type = 'feed'", "type = 'kafka'\ntopic = 'rights'\n"+login))
		a.Feed("in", numbered(0, 10)...)
		check(t, a.Stop())
	}
	stateless := setup("type = 'kafka'\ntopics = 'rights'\ngroup = 'rights'\ncommit_interval = '50ms'\n"+login, "type = 'capture'")
	send()
	sameBodies(t, drained(t, stateless), numbered(0, 10))

	send()
	a := agenttest.Start(t, withTally(stateless, ""))
	awaitHealth(t, a, "sluice-state-rights", "Create, DescribeConfigs, Read and Write")
	allow("guest", sarama.AclOperationCreate, sarama.AclOperationDescribeConfigs, sarama.AclOperationRead, sarama.AclOperationWrite)
	agenttest.Eventually(t, "it is well", func() bool { return a.Component("in").Health == nil })
	check(t, a.Stop())
	send()
	sameBodies(t, drained(t, withTally(stateless, "")), tallied(10, 2))
}
