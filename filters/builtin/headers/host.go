package headers

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"os"
	"strings"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
)

type host struct {
	Header    string `toml:"header" default:"host"`
	Use       string `toml:"use" default:"ip" enum:"ip,name,fqdn,resolved_ip,resolved_name"`
	Overwrite bool   `toml:"overwrite" default:"true"`

	value []byte
}

func (h *host) Open(ctx context.Context, _ pipeline.Env) error {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	find := os.Hostname
	switch h.Use {
	case "ip":
		find = address
	case "resolved_ip", "resolved_name":
		find = func() (string, error) { return resolvedAddress(ctx) }
	}
	value, err := find()
	if err != nil {
		return fmt.Errorf("find this host's %s: %w", h.Use, err)
	}
	switch h.Use {
	case "resolved_name":
		if names, _ := net.DefaultResolver.LookupAddr(ctx, value); len(names) > 0 { // or it stays an address
			value = strings.TrimSuffix(names[0], ".")
		}
	case "fqdn":
		// A host that the resolver does not know keeps its plain name.
		canonical, _ := net.DefaultResolver.LookupCNAME(ctx, value)
		value = cmp.Or(strings.TrimSuffix(canonical, "."), value)
	}
	h.value = []byte(value)
	return nil
}

// resolvedAddress returns the address of the host's name, IPv4 before IPv6. If that has none, it is [address].
func resolvedAddress(ctx context.Context) (string, error) {
	name, err := os.Hostname()
	if err != nil {
		return "", err
	}
	for _, network := range []string{"ip4", "ip6"} {
		if found, err := net.DefaultResolver.LookupIP(ctx, network, name); err == nil {
			return found[0].String(), nil
		}
	}
	return address()
}

// address returns the first one that other hosts could reach, IPv4 before IPv6.
func address() (string, error) {
	all, err := net.InterfaceAddrs()
	var v4, v6 string
	for _, a := range all {
		switch network, ok := a.(*net.IPNet); {
		case !ok || !network.IP.IsGlobalUnicast():
		case network.IP.To4() != nil:
			v4 = cmp.Or(v4, network.IP.String())
		default:
			v6 = cmp.Or(v6, network.IP.String())
		}
	}
	return cmp.Or(v4, v6, "127.0.0.1"), err
}

func (h *host) Intercept(_ context.Context, b *pipeline.Batch) error {
	return setAll(b, h.Overwrite, header{h.Header, h.value})
}
