package client

import (
	"errors"
	"os"
	"strings"

	"github.com/IBM/sarama"
	"github.com/xdg-go/scram"

	"github.com/sluice-stream/sluice/pipeline"
)

// sasl holds the keys of the config table "sasl". A nil one means no login.
type sasl struct {
	Mechanism string          `toml:"mechanism,required" enum:"plain,scram-sha-256,scram-sha-512,gssapi"`
	Username  string          `toml:"username,required"`
	Password  pipeline.Secret `toml:"password"`

	Keytab         pipeline.Path `toml:"keytab" watch:"true"`
	KerberosConfig pipeline.Path `toml:"kerberos_config" default:"/etc/krb5.conf"`
	ServiceName    string        `toml:"service_name" default:"kafka"`
}

func (s *sasl) check() error {
	if s == nil {
		return nil
	}
	var mistakes []error
	mistake := func(key, text string) { mistakes = append(mistakes, pipeline.KeyErrorf("sasl."+key, "%s", text)) }
	if s.Username == "" {
		mistake("username", "it is empty; name the user to log in as")
	}
	if s.Mechanism != "gssapi" {
		if s.Password == "" {
			mistake("password", s.Mechanism+" needs a password")
		}
		if s.Keytab != "" {
			mistake("keytab", `a keytab is for Kerberos; set mechanism = "gssapi" or remove it`)
		}
		return errors.Join(mistakes...)
	}
	if name, realm := s.principal(); name == "" || realm == "" {
		mistake("username", `Kerberos needs a principal with its realm, such as "sluice@EXAMPLE.COM"`)
	}
	if (s.Keytab == "") == (s.Password == "") {
		mistake("keytab", "Kerberos needs either keytab or password, and not both")
	}
	if s.ServiceName == "" {
		mistake("service_name", "it is empty; give the first part of the brokers' principal")
	}
	if _, err := os.Stat(string(s.Keytab)); s.Keytab != "" && err != nil {
		mistakes = append(mistakes, &pipeline.KeyError{Key: "sasl.keytab", Err: err})
	}
	if _, err := os.Stat(string(s.KerberosConfig)); err != nil {
		mistakes = append(mistakes, &pipeline.KeyError{Key: "sasl.kerberos_config", Err: err})
	}
	return errors.Join(mistakes...)
}

func (s *sasl) principal() (name, realm string) {
	name, realm, _ = strings.Cut(s.Username, "@")
	return name, realm
}

func (s *sasl) configure(config *sarama.Config) {
	if s == nil {
		return
	}
	login := &config.Net.SASL
	login.Enable = true
	login.Mechanism = sarama.SASLMechanism(strings.ToUpper(s.Mechanism))
	login.User = s.Username
	login.Password = string(s.Password)
	switch login.Mechanism {
	case sarama.SASLTypeSCRAMSHA256:
		login.SCRAMClientGeneratorFunc = func() sarama.SCRAMClient { return &scramClient{hash: scram.SHA256} }
	case sarama.SASLTypeSCRAMSHA512:
		login.SCRAMClientGeneratorFunc = func() sarama.SCRAMClient { return &scramClient{hash: scram.SHA512} }
	case sarama.SASLTypeGSSAPI:
		name, realm := s.principal()
		login.GSSAPI = sarama.GSSAPIConfig{
			AuthType:           sarama.KRB5_KEYTAB_AUTH,
			KeyTabPath:         string(s.Keytab),
			KerberosConfigPath: string(s.KerberosConfig),
			ServiceName:        s.ServiceName,
			Username:           name,
			Realm:              realm,
			Password:           string(s.Password),
			DisablePAFXFAST:    true, // Active Directory does not answer it
		}
		if s.Keytab == "" {
			login.GSSAPI.AuthType = sarama.KRB5_USER_AUTH
		}
	}
}

type scramClient struct {
	hash scram.HashGeneratorFcn
	*scram.ClientConversation
}

// Begin takes the name and password as they are, because Kafka does not normalize them either.
func (c *scramClient) Begin(user, password, authzID string) error {
	client, err := c.hash.NewClientUnprepped(user, password, authzID)
	if err != nil {
		return err
	}
	c.ClientConversation = client.NewConversation()
	return nil
}
