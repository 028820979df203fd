package binary

import (
	"io"
	"net/http"
	"regexp"
)

// Address waits until the agent listens, and returns the host:port. owner is a part of the log's line that tells whose
// listener it is, such as "source=" or "monitoring".
func (p *Process) Address(owner string) string {
	p.t.Helper()
	listening := regexp.MustCompile(regexp.QuoteMeta(owner) + `.*address=(\S+)`)
	p.Until("it logs the address of "+owner, func() bool { return listening.MatchString(p.Stderr()) })
	return listening.FindStringSubmatch(p.Stderr())[1]
}

// Monitoring returns a page of the agent's monitoring address, and its status.
func (p *Process) Monitoring(path string) (page string, status int) {
	p.t.Helper()
	response, err := http.Get("http://" + p.Address("monitoring") + path)
	if err != nil {
		p.t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		p.t.Fatal(err)
	}
	return string(body), response.StatusCode
}
