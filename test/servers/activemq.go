package servers

import (
	"context"
	"fmt"
	"html"
	"net"
	"os"
	"os/exec"
	"path/filepath"
)

const (
	// activeMQHome is where Debian's package activemq puts the broker.
	activeMQHome = "/usr/share/activemq"

	// The arguments are the OpenWire address, the STOMP address, the user and the password.
	activeMQConfFormat = `<beans xmlns="http://www.springframework.org/schema/beans"
  xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
  xsi:schemaLocation="http://www.springframework.org/schema/beans http://www.springframework.org/schema/beans/spring-beans-2.0.xsd
    http://activemq.apache.org/schema/core http://activemq.apache.org/schema/core/activemq-core.xsd">
  <broker xmlns="http://activemq.apache.org/schema/core" brokerName="test" dataDirectory="data" useJmx="false" advisorySupport="false">
    <persistenceAdapter>
      <kahaDB directory="data/kahadb" journalMaxFileLength="8mb"/>
    </persistenceAdapter>
    <plugins>
      <simpleAuthenticationPlugin>
        <users><authenticationUser username="%[3]s" password="%[4]s" groups="users"/></users>
      </simpleAuthenticationPlugin>
    </plugins>
    <transportConnectors>
      <transportConnector name="openwire" uri="tcp://%[1]s"/>
      <transportConnector name="stomp" uri="stomp://%[2]s"/>
    </transportConnectors>
  </broker>
</beans>
`
	// activeMQIDPort keeps ActiveMQ from opening a port on every interface just to make its ids unique.
	activeMQIDPort = "-Dactivemq.idgenerator.localport=1"
)

// ActiveMQConfig describes a broker and its one user.
type ActiveMQConfig struct {
	Username, Password string
}

// ActiveMQ is one ActiveMQ Classic broker that keeps messages on disk. It needs Debian's package activemq.
type ActiveMQ struct {
	server
	// OpenWire and STOMP are the host:port of its connectors.
	OpenWire, STOMP string
}

// StartActiveMQ returns a broker that is ready for clients. Close it when done.
func StartActiveMQ(ctx context.Context, config ActiveMQConfig) (*ActiveMQ, error) {
	a := &ActiveMQ{}
	if err := a.launch(ctx, "activemq", func() error { return a.prepare(config) }); err != nil {
		return nil, err
	}
	return a, nil
}

// PID returns the id of its process.
func (a *ActiveMQ) PID() int { return a.processes[0].pid }

// Client returns a command that runs a Java source file with the JMS client's jars.
func (a *ActiveMQ) Client(ctx context.Context, file string, args ...string) *exec.Cmd {
	java := javaArgs(filepath.Join(activeMQHome, "lib"), "-Xmx256m", activeMQIDPort, file)
	return exec.CommandContext(ctx, java[0], append(java[1:], args...)...)
}

func (a *ActiveMQ) prepare(config ActiveMQConfig) error {
	bin := filepath.Join(activeMQHome, "bin")
	if _, err := os.Stat(bin); err != nil {
		return fmt.Errorf("install Debian's package activemq: %w", err)
	}
	ports := make([]int, 2)
	if err := assignPorts(ports); err != nil {
		return err
	}
	a.OpenWire = loopback(ports[0])
	a.STOMP = loopback(ports[1])
	file := filepath.Join(a.dir, "activemq.xml")
	conf := fmt.Appendf(nil, activeMQConfFormat, a.OpenWire, a.STOMP, html.EscapeString(config.Username), html.EscapeString(config.Password))
	a.processes = []*process{{
		name: "activemq",
		args: javaArgs(bin, "-Xmx256m", activeMQIDPort, "-Dactivemq.home="+activeMQHome, "-Dactivemq.base="+a.dir,
			"org.apache.activemq.console.Main", "start", "xbean:file:"+file),
		ports: ports,
		ready: a.listening,
	}}
	return os.WriteFile(file, conf, 0o600)
}

// listening tries the connector that opens last.
func (a *ActiveMQ) listening(ctx context.Context, _ string) error {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", a.STOMP)
	if err != nil {
		return err
	}
	return conn.Close()
}
