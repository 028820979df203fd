package translate

import (
	"cmp"
	"net"
	"path/filepath"
	"strings"

	"github.com/sluice-stream/sluice/cmd/sluice/internal/flume/tomldoc"
)

// agentSettings writes the tables [agent] and [monitoring].
func (t *translation) agentSettings() {
	agent := &tomldoc.Table{Path: []string{"agent"}}
	agent.Set("data_dir", t.absolute(cmp.Or(t.DataDir, filepath.Join(t.Home, ".sluice", t.Agent))))
	t.settings = append(t.settings, agent)

	option := func(name string) string { return t.System["flume.monitoring."+name] }
	monitoring := &tomldoc.Table{Path: []string{"monitoring"}}
	switch kind := option("type"); {
	case kind == "":
		return
	case isType(kind, "http", "instrumentation.http.HTTPMetricsServer"), strings.EqualFold(kind, "prometheus"):
		monitoring.Set("listen", net.JoinHostPort(everyInterface, cmp.Or(option("port"), "41414")))
	case isType(kind, "ganglia", "instrumentation.GangliaServer"):
		ganglia := map[string]any{
			"hosts":    commas(option("hosts")),
			"interval": cmp.Or(option("pollFrequency"), "60") + "s",
			"protocol": "3.1",
		}
		if strings.EqualFold(option("isGanglia3"), "true") {
			ganglia["protocol"] = "3.0"
		}
		monitoring.Set("ganglia", ganglia)
	default:
		t.report(Warning, t.file, "-Dflume.monitoring.type=%s is not supported, so nothing is reported; use http or ganglia", kind)
		return
	}
	t.settings = append(t.settings, monitoring)
}
