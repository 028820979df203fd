package useragent

import (
	"bytes"
	"cmp"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/zeebo/xxh3"

	"github.com/sluice-stream/sluice/pipeline/format/document"
	"github.com/sluice-stream/sluice/pipeline/format/jsonscan"
)

const (
	// maxText is how much of a text is looked at. The longest real ones, of apps' own browsers, have about 500 bytes.
	maxText = 1024
	// maxCached comes to about 15 MB.
	maxCached = 50_000
)

// classifier describes user agents. It is safe for concurrent use.
type classifier struct {
	browsers, systems, devices ruleList
	// described is keyed by a hash, so that a search allocates nothing and long texts take no room.
	described *lru.Cache[xxh3.Uint128, document.Value]
	seed      uint64
}

// sharedClassifier loads the rules when a config first needs them.
var sharedClassifier = sync.OnceValues(func() (*classifier, error) {
	described, err := lru.New[xxh3.Uint128, document.Value](maxCached)
	if err != nil {
		return nil, err
	}
	c := &classifier{described: described, seed: rand.Uint64()}
	return c, c.loadRules()
})

// describe returns a JSON object with the fields of the Elastic Common Schema. It must not be written to.
func (c *classifier) describe(text []byte) (document.Value, error) {
	text = text[:min(len(text), maxText)]
	key := xxh3.Hash128Seed(text, c.seed)
	if object, ok := c.described.Get(key); ok {
		return object, nil
	}
	object, err := c.classify(text)
	if err == nil {
		c.described.Add(key, object)
	}
	return object, err
}

func (c *classifier) classify(text []byte) (document.Value, error) {
	var grams gramSet
	grams.addAll(text)
	browser, browserErr := c.browsers.find(text, &grams)
	system, systemErr := c.systems.find(text, &grams)
	device, deviceErr := c.devices.find(text, &grams)
	if err := cmp.Or(browserErr, systemErr, deviceErr); err != nil {
		return nil, err
	}

	out := make([]byte, 0, 256)
	out = appendString(out, `{"name":`, browser.name)
	out = appendString(out, `,"version":`, browserVersion(browser.version, text))
	version := systemVersion(system.version)
	out = appendString(out, `,"os":{"name":`, system.name)
	out = appendString(out, `,"version":`, version)
	out = appendString(out, `,"full":`, strings.TrimSpace(system.name+" "+version))
	out = appendString(out, `},"device":{"name":`, device.name)
	out = append(out, "}}"...)
	return slices.Clone(out), nil
}

// appendString appends what leads up to a member's value, and the value, unless that is empty.
func appendString(dst []byte, before, value string) []byte {
	if value == "" {
		return dst
	}
	return jsonscan.AppendQuote(append(dst, before...), []byte(value))
}

var fourthNumber = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\.(?:0|[1-9]\d*)) `) })

// browserVersion joins the parts. Most rules stop at three, so a fourth is taken from the text, as Logstash does.
func browserVersion(parts []string, text []byte) string {
	version := strings.Join(parts, ".")
	if len(parts) != 3 {
		return version
	}
	_, after, _ := bytes.Cut(text, []byte(version))
	if match := fourthNumber().FindSubmatch(after); match != nil {
		return version + string(match[1])
	}
	return version
}

// systemVersion joins the parts. A first part that is a word stands apart, as in "RT 8.1".
func systemVersion(parts []string) string {
	if len(parts) > 1 && strings.Trim(parts[0], "0123456789") != "" {
		return parts[0] + " " + strings.Join(parts[1:], ".")
	}
	return strings.Join(parts, ".")
}
