package template

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"os"
	"strings"
	"sync"
	"time"
)

func parseHost(text string) (p part, rest string, err error) {
	name, rest, closed := strings.Cut(text, "]")
	switch {
	case closed && strings.EqualFold(name, "localhost"):
		p.text, err = os.Hostname()
	case closed && strings.EqualFold(name, "IP"):
		p.text, err = hostIP()
	case closed && strings.EqualFold(name, "FQDN"):
		p.kind = fqdn
	default:
		err = fmt.Errorf("unknown escape %.40q; the host's are %%[localhost], %%[IP] and %%[FQDN]",
			"%["+text[:len(text)-len(rest)])
	}
	return p, rest, err
}

// hostIP returns the first address that other hosts could reach, IPv4 before IPv6.
func hostIP() (string, error) {
	addresses, err := net.InterfaceAddrs()
	var v6 string
	for _, address := range addresses {
		if network, ok := address.(*net.IPNet); ok && network.IP.IsGlobalUnicast() {
			if network.IP.To4() != nil {
				return network.IP.String(), nil
			}
			v6 = cmp.Or(v6, network.IP.String())
		}
	}
	return cmp.Or(v6, "127.0.0.1"), err
}

// hostFQDN looks the name up on first use, because checking a config must not query DNS. A host that the resolver does
// not know keeps its plain name.
var hostFQDN = sync.OnceValue(func() string {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	name, _ := os.Hostname()
	canonical, _ := net.DefaultResolver.LookupCNAME(ctx, name)
	return cmp.Or(strings.TrimSuffix(canonical, "."), name, "localhost")
})
