package translate

// tlsTable is the key "tls".
type tlsTable map[string]any

// trustStore adds the store of trusted certificates that a property, or else the JVM's setting, names.
func (s *scope) trustStore(tls tlsTable, key, passwordKey string) {
	if store := s.text(key, s.System["javax.net.ssl.trustStore"]); store != "" {
		tls["ca_file"] = s.absolute(store)
		s.password(tls, "ca_password", passwordKey, s.System["javax.net.ssl.trustStorePassword"])
	}
}

// keyStore adds the store with the agent's own key that a property, or else the JVM's setting, names. It reports
// whether there is one.
func (s *scope) keyStore(tls tlsTable, key, passwordKey string) bool {
	store := s.text(key, s.System["javax.net.ssl.keyStore"])
	if store != "" {
		tls["cert_file"] = s.absolute(store)
		tls["key_file"] = s.absolute(store)
		s.password(tls, "store_password", passwordKey, s.System["javax.net.ssl.keyStorePassword"])
	}
	return store != ""
}

func (s *scope) password(tls tlsTable, to, key, fallback string) {
	if value := s.secret(key); value != "" {
		tls[to] = value
	} else if fallback != "" {
		tls[to] = fallback
	}
}

// serverTLS translates a source's TLS keys, and reports whether the property key turns TLS on.
func (s *scope) serverTLS(key string) bool {
	tls := tlsTable{}
	hasKey := s.keyStore(tls, "keystore", s.firstSet("keystore-password", "keystorePassword"))
	s.ignoreTuning("keystore-type")
	for _, limit := range []string{"include-protocols", "exclude-protocols", "excludeProtocols", "include-cipher-suites", "exclude-cipher-suites"} {
		s.warnUnsupported(limit, "TLS is 1.2 or later, with Go's cipher suites")
	}
	if !s.boolean(key, false) {
		return false
	}
	s.Set("tls", tls)
	if !hasKey {
		s.leaveOut(key, "keystore is not set")
	}
	return true
}

// clientTLS translates the TLS keys of an Avro or Thrift sink, and reports whether TLS is on.
func (s *scope) clientTLS() bool {
	tls := tlsTable{}
	trustAll := s.boolean("trust-all-certs", false)
	s.trustStore(tls, "truststore", "truststore-password")
	s.ignoreTuning("truststore-type", "exclude-protocols")
	switch {
	case !s.boolean("ssl", false):
		return false
	case trustAll:
		s.Set("tls", tlsTable{"insecure_skip_verify": true})
	default:
		s.Set("tls", tls)
		s.warn("ssl", "unlike Flume, Sluice checks that the server's certificate names %q", s.text("hostname", ""))
	}
	return true
}
