package hdfs

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/sluice-stream/sluice/connectors/internal/template"
)

const defaultPort = "8020"

// location is the key path: hdfs://AUTHORITY/DIR, or /DIR on the cluster that Hadoop's files name.
type location struct {
	authority string // namenodes with commas between them, a nameservice, or empty
	dir       template.Template
}

// UnmarshalText parses a config's value.
func (l *location) UnmarshalText(text []byte) (err error) {
	dir := strings.TrimSpace(string(text))
	if !strings.HasPrefix(dir, "/") {
		if l.authority, dir, err = splitURL(dir); err != nil {
			return err
		}
	}
	l.dir, err = template.Parse(dir)
	return err
}

// splitURL is not url.Parse, which would take the directory's escapes for its own.
func splitURL(text string) (authority, dir string, err error) {
	scheme, rest, found := strings.Cut(text, "://")
	if !found || !strings.EqualFold(scheme, "hdfs") {
		return "", "", errors.New(`it must start with hdfs://, as in "hdfs://namenode:8020/logs"`)
	}
	authority, dir, _ = strings.Cut(rest, "/")
	switch {
	case strings.Contains(authority, "%"):
		err = errors.New("only the directory takes escapes; give each cluster a sink of its own")
	case strings.Contains(authority, "@"):
		err = errors.New("a user does not go in the address; set the key user")
	case authority != "":
		_, err = addresses(authority)
	}
	return authority, "/" + dir, err
}

// addresses returns the host:port of each namenode in a list.
func addresses(list string) (all []string, err error) {
	for name := range strings.SplitSeq(list, ",") {
		u, err := url.Parse("//" + strings.TrimSpace(name))
		if err != nil || u.Hostname() == "" || u.Host != strings.TrimSpace(name) {
			return nil, fmt.Errorf("%q is not a namenode's host:port", name)
		}
		port := u.Port()
		if port == "" {
			port = defaultPort
		}
		if n, err := strconv.ParseUint(port, 10, 16); err != nil || n == 0 {
			return nil, fmt.Errorf("the port of %q is not from 1 to 65535", name)
		}
		all = append(all, net.JoinHostPort(u.Hostname(), port))
	}
	return all, nil
}

// colonless matches the escapes whose text could be mistaken for a colon or for %c.
var colonless = regexp.MustCompile(`%%|%\{[^}]*?(:-|\})`)

func expandsToColon(t template.Template) bool {
	text := colonless.ReplaceAllString(t.String(), "_")
	return hasColon(text) || strings.Contains(text, "%c")
}

func hasColon(text string) bool { return strings.Contains(text, ":") }
