package expression

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/netip"
	"slices"
	"strings"
)

// inCIDR is false for a text that is no address, such as a host's name.
func inCIDR(c call) runner {
	networksOf := compiledArgument(c, 1, parseNetworks)
	return func(ev *Evaluator, args []value) value {
		address, ok := parseAddress(args[0].text)
		if !ok || args[1].isNil() {
			return boolValue(false)
		}
		networks, _ := networksOf(ev, args)
		return boolValue(slices.ContainsFunc(networks, func(network netip.Prefix) bool { return network.Contains(address) }))
	}
}

// parseAddress takes an address with or without a port, and an IPv4 address in the form of IPv6.
func parseAddress(text []byte) (_ netip.Addr, ok bool) {
	trimmed := string(bytes.TrimSpace(text))
	address, err := netip.ParseAddr(strings.Trim(trimmed, "[]"))
	if err != nil {
		withPort, _ := netip.ParseAddrPort(trimmed)
		address = withPort.Addr()
	}
	return address.Unmap().WithZone(""), address.IsValid()
}

// parseNetworks reads one network, or the JSON of a list of them. An address stands for itself.
func parseNetworks(text string) (networks []netip.Prefix, err error) {
	var list []string
	if json.Unmarshal([]byte(text), &list) != nil {
		list = []string{text}
	}
	for _, item := range list {
		item = strings.TrimSpace(item)
		network, err := netip.ParsePrefix(item)
		if address, notAddress := netip.ParseAddr(item); notAddress == nil {
			network, err = address.Prefix(address.BitLen())
		}
		if err != nil {
			return nil, fmt.Errorf("%q is not a network; write one like 10.0.0.0/8, or a list of them", item)
		}
		networks = append(networks, network)
	}
	return networks, nil
}
