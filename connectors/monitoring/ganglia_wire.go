package monitoring

import (
	"encoding/binary"
	"strconv"
	"time"

	"github.com/sluice-stream/sluice/pipeline/agent"
)

// What a datagram is, by its first field.
const (
	userMetric30 = 0
	metadata31   = 128
	textValue31  = 133
)

const (
	notSpoofed = 0
	noUnits    = ""
	slopeBoth  = 3 // a value may rise and fall
	keepAlways = 0 // dmax: when gmond forgets a value
)

// gangliaEncoder writes the datagrams that Flume would.
type gangliaEncoder struct {
	hostname, protocol string
	interval           time.Duration
}

func (e gangliaEncoder) encode(status agent.Status) (datagrams [][]byte) {
	tmax := uint32(max(e.interval, time.Minute).Seconds()) // the longest time between two values
	for component, attributes := range flumeView(status) {
		for attribute, value := range attributes {
			name := "flume." + component + "." + attribute
			kind := "float"
			if _, err := strconv.ParseFloat(value, 64); err != nil {
				kind = "string"
			}
			if e.protocol == "3.0" {
				datagrams = append(datagrams,
					xdr{}.numbers(userMetric30).texts(kind, e.hostname+"."+name, value, noUnits).numbers(slopeBoth, tmax, keepAlways))
				continue
			}
			head := func(what uint32) xdr { return xdr{}.numbers(what).texts(e.hostname, name).numbers(notSpoofed) }
			const extras = 1
			datagrams = append(datagrams,
				head(metadata31).texts(kind, name, noUnits).numbers(slopeBoth, tmax, keepAlways, extras).texts("GROUP", "flume"),
				head(textValue31).texts("%s", value))
		}
	}
	return datagrams
}

// xdr is bytes in the encoding of RFC 4506.
type xdr []byte

func (x xdr) numbers(values ...uint32) xdr {
	for _, value := range values {
		x = binary.BigEndian.AppendUint32(x, value)
	}
	return x
}

func (x xdr) texts(values ...string) xdr {
	for _, value := range values {
		x = append(x.numbers(uint32(len(value))), value...)
		x = append(x, make([]byte, -len(x)&3)...)
	}
	return x
}
