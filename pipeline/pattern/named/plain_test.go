package named

import (
	"strings"
	"testing"
)

func TestOnlyBuiltInNamesCompile(t *testing.T) {
	for expr, want := range map[string]string{`^%{NOPE} `: `unknown pattern "NOPE"`, `%{ip}`: `did you mean "IP"`, `%{IP`: "not closed"} {
		if _, err := Compile(expr); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", expr, err, want)
		}
	}
}

func TestAPlainRegexMayNotNameABuiltInPattern(t *testing.T) {
	for expr, refused := range map[string]bool{`^%{IP:client} `: true, `%{SYSLOGLINE}`: true, `\%{IP}`: false, `%{host}`: false, `%{2}`: false} {
		if err := CheckPlain(expr); (err != nil) != refused {
			t.Errorf("%s gave %v", expr, err)
		}
	}
}
