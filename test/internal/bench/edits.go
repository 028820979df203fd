package bench

import (
	"context"
	"fmt"
	"strings"

	"github.com/sluice-stream/sluice/test/accesslog"
)

const threeEdits = `
	interceptors = ["tidy"]
	[interceptors.tidy]
	type = "edit"
	when = 'body.status >= 200 && body.url.path != "/metrics"'
	steps = [
		{ rename = "body.lvl", to = "body.log.level" },
		{ set = "body.app", to = "lower(body.app)" },
		{ remove = ["body.cookie"] },
	]`

// edits sets edits of JSON beside the Rust filter.
func (l *lab) edits(context.Context) ([]contender, error) {
	var names, steps, tables []string
	for i := range 10 {
		step := fmt.Sprintf(`{ set = "body.n%d", to = %[1]d }`, i)
		steps = append(steps, step)
		names = append(names, fmt.Sprintf(`"e%d"`, i))
		tables = append(tables, fmt.Sprintf("[interceptors.e%d]\ntype = \"edit\"\nsteps = [%s]", i, step))
	}
	inOne := fmt.Sprintf("interceptors = [\"e\"]\n[interceptors.e]\ntype = \"edit\"\nsteps = [%s]", strings.Join(steps, ", "))
	inTen := fmt.Sprintf("interceptors = [%s]\n%s", strings.Join(names, ", "), strings.Join(tables, "\n"))

	all := []contender{l.tailToFile("The Rust filter", l.sluice(), throughMemory, l.Events)}
	for _, job := range []builtIn{
		{"JSON, unchanged", "", applicationLog, applicationLog},
		{"A condition on two fields, and three edits", threeEdits, applicationLog, tidied},
		{"Ten edits in one interceptor", inOne, applicationLog, withTenFields},
		{"Ten edits in ten interceptors", inTen, applicationLog, withTenFields},
	} {
		all = append(all, l.builtIn(job, l.Events/2))
	}
	return all, nil
}

// applicationLog returns a request as about 400 bytes of JSON.
func applicationLog(r accesslog.Request) string {
	return `{"lvl":"info","app":"Checkout","cookie":"session=0123456789abcdef0123456789abcdef",` + requestFields(r) + "}"
}

func tidied(r accesslog.Request) string {
	return `{"app":"checkout",` + requestFields(r) + `,"log":{"level":"info"}}`
}

func withTenFields(r accesslog.Request) string {
	text := strings.TrimSuffix(applicationLog(r), "}")
	for i := range 10 {
		text += fmt.Sprintf(`,"n%d":%[1]d`, i)
	}
	return text + "}"
}

func requestFields(r accesslog.Request) string {
	return fmt.Sprintf(`"time":%q,"client":%q,"method":%q,"url":{"path":%q,"referer":%q},"status":%d,"bytes":%d,`+
		`"user":{"id":1234567890123456789},"agent":%q`, r.Time, r.IP, r.Method, r.Path, r.Referer, r.Status, r.Bytes, r.Agent)
}
