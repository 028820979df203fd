//go:build integration && linux

package views_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"syscall"
	"testing"

	"github.com/sluice-stream/sluice/pipeline/agenttest"
	"github.com/sluice-stream/sluice/test/servers"
)

// browser is headless Chromium, driven over WebDriver.
type browser struct {
	t   *testing.T
	url string
}

type object = map[string]any

func openBrowser(t *testing.T, page string) *browser {
	chromium, err := exec.LookPath("chromium")
	must(t, err)
	port, err := servers.FreePort()
	must(t, err)
	driver := exec.Command("chromedriver", fmt.Sprint("--port=", port)) // it listens on loopback only
	driver.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	profile := t.TempDir()
	must(t, driver.Start())
	t.Cleanup(func() {
		_ = syscall.Kill(-driver.Process.Pid, syscall.SIGKILL)
		_ = driver.Wait()
	})
	b := &browser{t, fmt.Sprint("http://127.0.0.1:", port)}
	agenttest.Eventually(t, "chromedriver answers", func() bool {
		response, err := http.Get(b.url + "/status")
		return err == nil && response.Body.Close() == nil
	})

	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--user-data-dir=" + profile, "--window-size=1280,1000",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	var session struct{ SessionID string }
	b.call("POST", "/session", object{"capabilities": object{"alwaysMatch": object{
		"goog:chromeOptions": object{"binary": chromium, "args": args}, "goog:loggingPrefs": object{"browser": "WARNING"},
	}}}, &session)
	b.url += "/session/" + session.SessionID
	t.Cleanup(func() { b.call("DELETE", "", object{}, nil) })
	b.call("POST", "/url", object{"url": page}, nil)
	return b
}

func (b *browser) call(method, path string, params object, result any) {
	b.t.Helper()
	body, err := json.Marshal(params)
	must(b.t, err)
	request, err := http.NewRequest(method, b.url+path, bytes.NewReader(body))
	must(b.t, err)
	response, err := http.DefaultClient.Do(request)
	must(b.t, err)
	defer response.Body.Close()
	var answer struct{ Value json.RawMessage }
	must(b.t, json.NewDecoder(response.Body).Decode(&answer))
	if response.StatusCode != http.StatusOK {
		b.t.Fatalf("%s: %.500s", path, answer.Value)
	}
	if result != nil {
		must(b.t, json.Unmarshal(answer.Value, result))
	}
}

// eval returns the value of a JavaScript expression, as a string.
func (b *browser) eval(expression string, args ...any) (value string) {
	b.t.Helper()
	b.call("POST", "/execute/sync", object{"script": "return String(" + expression + ")", "args": append([]any{}, args...)}, &value)
	return value
}

// await waits until an expression matches a pattern.
func (b *browser) await(expression, pattern string, args ...any) {
	b.t.Helper()
	awaitMatch(b.t, pattern, func() string { return b.eval(expression, args...) })
}

// awaitText waits until the text that shows in an element matches a pattern, with each run of white space as one.
func (b *browser) awaitText(selector, pattern string) {
	b.t.Helper()
	b.await(`[...document.querySelectorAll(arguments[0])].filter(e => e.checkVisibility())
		.map(e => e.innerText).join(" ").replace(/\s+/g, " ")`, pattern, selector)
}

// complaints returns the errors and warnings in the console since it was last asked.
func (b *browser) complaints() (entries []struct{ Message string }) {
	b.call("POST", "/se/log", object{"type": "browser"}, &entries)
	return entries
}

func awaitMatch(t *testing.T, pattern string, read func() string) (text string) {
	t.Helper()
	want := regexp.MustCompile(pattern)
	matched := false
	defer func() {
		if !matched {
			t.Logf("the last seen was:\n%s", text)
		}
	}()
	agenttest.Eventually(t, "this shows: "+pattern, func() bool {
		text = read()
		matched = want.MatchString(text)
		return matched
	})
	return text
}
