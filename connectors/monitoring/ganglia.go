package monitoring

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"sync"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agent"
)

const (
	maxGangliaHosts = 64
	lookupTimeout   = 10 * time.Second
	// datagramGap keeps a round from overrunning gmond's socket, which holds a few hundred datagrams.
	datagramGap = 500 * time.Microsecond
)

// Ganglia returns the reporter of the key "ganglia". It sends the attributes of Flume's JSON to gmond, as Flume does.
func Ganglia() agent.Reporter { return new(ganglia) }

type ganglia struct {
	Config *gangliaConfig `toml:"ganglia"`
}

type gangliaConfig struct {
	Hosts    []string      `toml:"hosts,required"`
	Interval time.Duration `toml:"interval" default:"60s" min:"100ms" max:"1d"`
	Protocol string        `toml:"protocol" default:"3.1" enum:"3.0,3.1"`
}

func (g *ganglia) Check(pipeline.Env) error {
	if g.Config == nil {
		return nil
	}
	if len(g.Config.Hosts) > maxGangliaHosts {
		return pipeline.KeyErrorf("ganglia.hosts", "list at most %d hosts", maxGangliaHosts)
	}
	var mistakes []error
	for _, address := range g.Config.Hosts {
		host, port, _ := net.SplitHostPort(address) // after a mistake there is no port
		if n, err := strconv.ParseUint(port, 10, 16); host == "" || err != nil || n == 0 {
			mistakes = append(mistakes, pipeline.KeyErrorf("ganglia.hosts", `%q is not a host and a port, such as "gmond:8649"`, address))
		}
	}
	return errors.Join(mistakes...)
}

// Report serves each host by itself, so that one that is down delays no other.
func (g *ganglia) Report(ctx context.Context, env pipeline.Env, status func() agent.Status) error {
	if g.Config == nil {
		return nil
	}
	hostname, err := os.Hostname()
	if err != nil {
		return fmt.Errorf("find the host name to report to Ganglia: %w", err)
	}
	encoder := gangliaEncoder{hostname: hostname, protocol: g.Config.Protocol, interval: g.Config.Interval}
	var hosts sync.WaitGroup
	for _, address := range g.Config.Hosts {
		hosts.Go(func() {
			rounds := time.NewTicker(g.Config.Interval)
			defer rounds.Stop()
			for {
				err := sendDatagrams(ctx, address, encoder.encode(status()))
				if ctx.Err() != nil {
					return
				}
				env.Health.Report("reporting to Ganglia at "+address, err)
				select {
				case <-rounds.C:
				case <-ctx.Done():
					return
				}
			}
		})
	}
	hosts.Wait()
	return nil
}

// sendDatagrams looks the address up anew, so that a gmond that has moved is found.
func sendDatagrams(ctx context.Context, address string, datagrams [][]byte) error {
	conn, err := (&net.Dialer{Timeout: lookupTimeout}).DialContext(ctx, "udp", address)
	if err != nil {
		return fmt.Errorf("report to Ganglia at %s: %w", address, err)
	}
	defer conn.Close()
	for _, datagram := range datagrams {
		if _, err := conn.Write(datagram); err != nil {
			return fmt.Errorf("report to Ganglia at %s: %w", address, err)
		}
		time.Sleep(datagramGap)
		if ctx.Err() != nil {
			return ctx.Err()
		}
	}
	return nil
}
