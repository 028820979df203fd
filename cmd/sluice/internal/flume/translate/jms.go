package translate

import (
	"cmp"
	"net"
	"regexp"
	"strings"
)

var brokerURL = regexp.MustCompile(`\b(tcp|nio|ssl|stomp)(\+ssl)?://([\w.-]+)(?::(\d+))?`)

func jmsSource(s *scope) {
	if factory := s.required("initialContextFactory"); factory != "" && !strings.HasPrefix(factory, "org.apache.activemq.") {
		s.needClass("initialContextFactory", "if the broker speaks STOMP, write a jms source in TOML")
	}
	s.stompBrokers(s.required("providerURL"))
	name := s.required("destinationName")
	s.required("destinationType")
	kind := s.choice("destinationType", "queue", "topic")
	s.Set(kind, strings.TrimPrefix(strings.TrimPrefix(name, "dynamicQueues/"), "dynamicTopics/"))
	client := s.text("clientId", "")
	subscription := s.text("durableSubscriptionName", "")
	durable := s.boolean("createDurableSubscription", false)
	if kind == "topic" {
		s.Set("subscription", cmp.Or(subscription, s.name))
		s.Set("client_id", cmp.Or(client, s.Agent+"."+s.name))
		if !durable {
			s.warn("destinationType", "Flume misses what the topic gets while it is down; Sluice makes the durable subscription %q", s.Get("subscription"))
		}
	}
	s.copyKey("messageSelector", "message_selector")
	s.copyKey("userName", "username")
	if file := s.text("passwordFile", ""); file != "" {
		s.Set("password", map[string]string{"file": s.absolute(file)})
	}
	if !isType(s.text("converter.type", "default"), "default", "source.jms.DefaultJMSMessageConverter$Builder") {
		s.needClass("converter.type", "do its work in a Wasm interceptor; see `sluice filter new`")
	}
	if !isUTF8(s.text("converter.charset", "UTF-8")) {
		s.warnUnsupported("converter.charset", "text is UTF-8")
	}
	if s.choice("destinationLocator", "CDI", "JNDI") == "JNDI" {
		s.warnUnsupported("destinationLocator", "destinationName is taken for the broker's own name")
	}
	s.ignoreTuning("connectionFactory", "pollTimeout", "errorThreshold")
}

// stompBrokers takes the hosts from ActiveMQ's URL, whose ports are most often OpenWire's.
func (s *scope) stompBrokers(url string) {
	var brokers []string
	for _, match := range brokerURL.FindAllStringSubmatch(url, -1) {
		scheme := match[1]
		host := match[3]
		port := cmp.Or(match[4], "61613")
		if scheme == "ssl" || match[2] != "" {
			s.Set("tls", map[string]any{})
		}
		if scheme != "stomp" {
			port = "61613"
			s.warn("providerURL", "Sluice speaks STOMP, and tries its usual port 61613; for another, write stomp://HOST:PORT")
		}
		brokers = append(brokers, net.JoinHostPort(host, port))
	}
	s.Set("brokers", distinct(brokers))
	if brokers == nil && url != "" {
		s.refuse("providerURL", "providerURL names no broker that Sluice can reach; write stomp://HOST:PORT")
	}
}
