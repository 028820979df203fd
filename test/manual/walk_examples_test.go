//go:build integration

package manual

import (
	"bufio"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice-stream/sluice/test/internal/binary"
	"github.com/sluice-stream/sluice/test/servers"
)

func accessLog(r *reader) {
	r.besidePage()
	stdout, _ := r.next()
	binary.SameLines(r.t, "the errors", regexp.MustCompile(`"status":\d+`).FindAllString(stdout, -1), []string{`"status":500`, `"status":503`})
}

func embed(r *reader) {
	r.besidePage()
	r.nextPrints("T minus 5\nT minus 3\nT minus 1\n")
}

func python(r *reader) {
	r.besidePage()
	stdout, log := r.sh(r.take().text + r.inline("sluice dlq list agent.toml") + " > letters")
	if stdout != r.code("json") {
		r.t.Errorf("it printed:\n%s%s", stdout, log)
	}
	binary.WantText(r.t, r.Read(r.t, "letters"), "not an access-log line")
}

func requests(r *reader) {
	r.besidePage()
	r.nextPrints("5 cases passed")
	rows, _ := r.next()
	binary.WantText(r.t, rows, `"id":"r2","user":"bo","path":"/cart","status":200,"bytes":300,"took":0.1}`,
		`{"path":"/cart","bytes":812,"slowest":0.25,"unanswered":0,`, `{"path":"/pay","bytes":0,"unanswered":1,`,
		`{"user":"ann","paths":["/cart","/pay"],`, `{"user":"ann","paths":["/pay"],`)
	if len(binary.Lines(rows)) != 10 { // four pairs, three minutes and three visits
		r.t.Errorf("it printed:\n%s", rows)
	}
}

func tiers(r *reader) {
	r.besidePage()
	r.export("COLLECTOR_1=127.0.0.1:"+r.movePort("4141"), "COLLECTOR_2=127.0.0.1:"+r.movePort("4142"))
	got, _ := r.next()
	want, _ := r.sh("cat edge-*/logs/*")
	sorted := func(text string) []string { return slices.Sorted(slices.Values(binary.Lines(text))) }
	binary.SameLines(r.t, "the output", sorted(got), sorted(want))
}

func tailToKafka(r *reader) {
	kafka := servers.Use(r.t, servers.SharedKafka)
	r.Shell = binary.Example(r.t, "tail-to-kafka") // the one in the clone is for kafkaToElasticsearch
	r.export("KAFKA=" + kafka.Addr)
	r.next()
	got, err := kafka.Tool(r.t.Context(), "org.apache.kafka.tools.consumer.ConsoleConsumer", "--bootstrap-server", kafka.Addr,
		"--topic", "access", "--from-beginning", "--max-messages", "12", "--timeout-ms", "120000").Output()
	must(r.t, err)
	binary.WantText(r.t, string(got), r.Read(r.t, "logs/access.log"))
}

func kafkaToElasticsearch(r *reader) {
	kafka, err := servers.FreePort()
	must(r.t, err)
	search := r.movePort("9200")
	r.inClone(".")
	serve := r.command(fmt.Sprint(r.inline("go run ./test/cmd/servers"), " -kafka ", kafka, " -elasticsearch ", search))
	serve.Stderr = r.t.Output()
	addresses, err := serve.StdoutPipe()
	must(r.t, err)
	must(r.t, serve.Start())
	r.t.Cleanup(func() { _ = serve.Wait() }) // it is interrupted
	for lines := bufio.NewScanner(addresses); !strings.HasPrefix(lines.Text(), "Elasticsearch"); {
		if !lines.Scan() {
			r.t.Fatal("the servers did not start")
		}
	}

	r.besidePage()
	r.export(fmt.Sprint("KAFKA=127.0.0.1:", kafka), "ELASTICSEARCH=http://127.0.0.1:"+search)
	r.nextPrints(`"value" : 12,`, `"method" : "GET"`)
}

func tailToHDFS(r *reader) {
	hdfs := servers.Use(r.t, servers.SharedHDFS)
	r.besidePage()
	r.export("NAMENODE="+hdfs.Addrs[0], "HADOOP_USER_NAME="+servers.HDFSUser, "HADOOP_CONF_DIR=")
	r.alias("hdfs dfs", hdfs.ShellCommand())
	script := r.take().text
	for range 2 { // the second run has nothing to add
		got, _ := r.sh(script)
		binary.SameLines(r.t, "the files", binary.Lines(got), binary.Lines(r.Read(r.t, "logs/access.log")))
	}
}

func tailToHBase(r *reader) {
	hbase := servers.ForTest(r.t, servers.StartHBase, servers.HBaseConfig{})
	shell, err := hbase.ShellCommand(r.t.Context())
	must(r.t, err)
	r.besidePage()
	r.export("ZOOKEEPER=" + hbase.ZooKeeper)
	r.alias("hbase shell", shell)
	r.nextPrints("4 row(s)", "value=/checkout")
}

func kubernetes(r *reader) {
	r.besidePage()
	r.export(servers.ForTest(r.t, servers.StartKubernetes, servers.KubernetesConfig{}).Env...)
	r.nextPrints("configmap/sluice-node created", "daemonset.apps/sluice-node created", "deployment.apps/sluice-indexer scaled")
}
