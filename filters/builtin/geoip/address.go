package geoip

import (
	"bytes"
	"net/netip"
	"unsafe"
)

// maxAddress is the length of the longest IPv6 address, which ends in an IPv4 one.
const maxAddress = 45

// parseAddress reads an address as logs have it: alone, with a port, or first in the list of an X-Forwarded-For header.
// The result has no zone, and is IPv4 if it can be.
func parseAddress(text []byte) (_ netip.Addr, ok bool) {
	text, _, _ = bytes.Cut(text, []byte(","))
	text = bytes.TrimSpace(text)
	text = bytes.TrimPrefix(text, []byte("/")) // as Java prints one
	if inner, bracketed := bytes.CutPrefix(text, []byte("[")); bracketed {
		text, _, _ = bytes.Cut(inner, []byte("]"))
	} else if bytes.Count(text, []byte(":")) == 1 {
		text, _, _ = bytes.Cut(text, []byte(":"))
	}
	text, _, _ = bytes.Cut(text, []byte("%"))
	if !mayBeAddress(text) {
		return netip.Addr{}, false
	}
	// A copy would be an allocation for each event. Only the error refers to the string, and it is dropped.
	address, err := netip.ParseAddr(unsafe.String(&text[0], len(text)))
	return address.Unmap(), err == nil
}

// mayBeAddress spares a host name the allocation of an error.
func mayBeAddress(text []byte) bool {
	if len(text) == 0 || len(text) > maxAddress {
		return false
	}
	for _, c := range text {
		isHex := c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'f'
		if !isHex && c != '.' && c != ':' {
			return false
		}
	}
	return true
}
