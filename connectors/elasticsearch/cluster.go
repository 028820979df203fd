package elasticsearch

import (
	"encoding/base64"
	"errors"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode"

	"github.com/sluice-stream/sluice/connectors/internal/redact"
	"github.com/sluice-stream/sluice/connectors/internal/tlsconfig"
	"github.com/sluice-stream/sluice/pipeline"
)

// cluster is where requests go, and how.
type cluster struct {
	URLs        []pipeline.Secret `toml:"urls,required"` // they may hold passwords
	Username    string            `toml:"username"`
	Password    pipeline.Secret   `toml:"password"`
	APIKey      pipeline.Secret   `toml:"api_key"`
	TLS         *tlsconfig.Client `toml:"tls"`
	Compression string            `toml:"compression" default:"none" enum:"none,gzip"`
	Pipeline    string            `toml:"pipeline"`

	nodes     nodes
	transport *http.Transport
}

func (c *cluster) check() error {
	tls, tlsErr := c.TLS.Config()
	c.transport = &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: 5 * time.Second}).DialContext,
		TLSClientConfig:     tls,
		TLSHandshakeTimeout: 10 * time.Second,
		MaxIdleConnsPerHost: 64,
		IdleConnTimeout:     30 * time.Second, // before a load balancer drops the connection unannounced
		DisableCompression:  true,
	}
	authorization, authErr := c.authorization()
	errs := []error{tlsErr, authErr}
	if len(c.URLs) == 0 {
		errs = append(errs, pipeline.KeyErrorf("urls", `is empty; list a node, such as "http://127.0.0.1:9200"`))
	}
	c.nodes.all = nil
	for i, text := range c.URLs {
		n, err := c.parseNode(string(text), authorization)
		if err != nil {
			errs = append(errs, pipeline.KeyErrorf("urls", "entry %d %w", i+1, err))
			continue
		}
		c.nodes.all = append(c.nodes.all, n)
	}
	return errors.Join(errs...)
}

// parseNode never quotes text in an error: a malformed URL's password could be anywhere in it.
func (c *cluster) parseNode(text string, authorization pipeline.Secret) (*node, error) {
	u, err := url.Parse(strings.TrimSpace(text))
	switch {
	case err != nil, u.Scheme != "http" && u.Scheme != "https", u.Hostname() == "",
		strings.Contains(u.Path, "@"), u.RawQuery != "", u.ForceQuery, u.Fragment != "":
		return nil, errors.New(`is not of the form "http://host:9200" or "https://host/prefix"; ` +
			"a password with special characters goes in the key password")
	case u.Scheme == "http" && c.TLS != nil:
		return nil, errors.New("starts with http://, which would ignore the tls table; use https://")
	case u.User != nil && authorization != "":
		return nil, errors.New("holds credentials, and so does username or api_key; remove one")
	case u.User != nil:
		password, _ := u.User.Password()
		authorization = basicAuth(u.User.Username(), password)
	}
	n := &node{name: u.Scheme + "://" + u.Host, authorization: authorization, redactor: redact.New(u, authorization, c.Password)}
	u.User = nil
	n.url = pipeline.Secret(u.String())
	return n, nil
}

// authorization returns the value of that HTTP header, if the keys give one.
func (c *cluster) authorization() (pipeline.Secret, error) {
	key := strings.TrimSpace(string(c.APIKey))
	switch {
	case key != "" && (c.Username != "" || c.Password != ""):
		return "", pipeline.KeyErrorf("api_key", "cannot be used with username and password; remove one")
	case strings.ContainsFunc(key, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }):
		return "", pipeline.KeyErrorf("api_key", `holds a blank; give only the encoded key, or "id:key"`)
	case strings.Contains(key, ":"):
		return pipeline.Secret("ApiKey " + base64.StdEncoding.EncodeToString([]byte(key))), nil
	case key != "":
		return pipeline.Secret("ApiKey " + key), nil
	case c.Username == "" && c.Password != "":
		return "", pipeline.KeyErrorf("password", "needs a username")
	case c.Username != "" && c.Password == "":
		return "", pipeline.KeyErrorf("username", "needs a password")
	case c.Username != "":
		return basicAuth(c.Username, string(c.Password)), nil
	}
	return "", nil
}

func basicAuth(username, password string) pipeline.Secret {
	return pipeline.Secret("Basic " + base64.StdEncoding.EncodeToString([]byte(username+":"+password)))
}

func (c *cluster) connect(env pipeline.Env) {
	c.nodes.health = env.Health
	c.nodes.down = env.Metrics.Gauge("nodes_down")
	c.nodes.down.Store(0)
	for _, n := range c.nodes.all {
		c.nodes.report(n, nil) // health outlives the sink's value
	}
}

func (c *cluster) Close() error {
	c.transport.CloseIdleConnections()
	return nil
}
