package redact_test

import (
	"errors"
	"io"
	"net/url"
	"testing"

	"github.com/sluice-stream/sluice/connectors/internal/redact"
	"github.com/sluice-stream/sluice/pipeline"
)

func TestNoPartOfARequestIsRepeated(t *testing.T) {
	u, err := url.Parse("https://ann:pw@host/api/key%20in%20path?v=1&sig=key%2Bin%2Bquery")
	if err != nil {
		t.Fatal(err)
	}
	r := redact.New(u, "Bearer key-in-header")
	for said, want := range map[string]string{
		"Cannot POST " + u.RequestURI():   "Cannot POST (secret)?(secret)",
		"no hook key in path in this api": "no hook (secret) in this api",
		"bad signature key+in+query":      "bad signature (secret)",
		"key-in-header has expired":       "(secret) has expired",
		"wrong password pw":               "wrong password (secret)",
	} {
		if got := r.Text(said); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}

	malformed := r.TransportError(errors.New(`malformed HTTP response "card 4111 key-in-header"`)).Error()
	if malformed != `malformed HTTP response ‹"card 4111 (secret)"›` || pipeline.Public(malformed) != "malformed HTTP response (see the log)" {
		t.Error(malformed)
	}
	if !errors.Is(r.TransportError(io.EOF), io.EOF) {
		t.Error("a plain cause was changed")
	}
}
