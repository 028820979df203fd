//go:build integration

package conformance

import (
	"encoding/json"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"
)

const document = ` { "skip": {"a": "}\"]", "n": 1}, "n" : -9007199254740993, "n": 2, "f": 2.5e1, "ok": true, "no": null,
	"caf\u00e9": "a\n\ud83d\ude00\ud83d!", "list": [1, [2], {"id": "x"}], "none": [ ] }`

func TestJSONAndTimes(t *testing.T) {
	const (
		leapNoon = "1709208000250"
		noField  = "failed: no such field"
		noTime   = "failed: not a time"
	)
	cases := map[event][]string{
		{"json", "skip.a", document}:     {`}"]`},
		{"json", "café", document}:       {"a\n😀\ufffd!"},
		{"json", "list.2.id", document}:  {"x"},
		{"json", "list.3", document}:     {noField},
		{"json", "a", document}:          {noField},
		{"json", "a", `{"a":"open`}:      {noField},
		{"json-type", "n", document}:     {"int:-9007199254740993"},
		{"json-type", "f", document}:     {"float:25000"},
		{"json-type", "ok", document}:    {"bool:true"},
		{"json-type", "no", document}:    {"null"},
		{"json-type", "", document}:      {"other"},
		{"json-items", "list", document}: {"1", "[2]", `{"id": "x"}`},
		{"json-items", "none", document}: nil,

		{"time", "", "2024-02-29 13:30:00,250999+01:30"}: {leapNoon},
		{"time", "", "29/FEB/2024:07:00:00.25 -0500"}:    {leapNoon},
		{"time", "", "2024-02-29T12:00:00.25"}:           {leapNoon},
		{"time", "", "1709208000.25"}:                    {leapNoon},
		{"time", "", leapNoon}:                           {leapNoon},
		{"time", "", leapNoon + "999"}:                   {leapNoon},
		{"time", "", leapNoon + "999999"}:                {leapNoon},
		{"time", "", "2023-02-29T12:00:00Z"}:             {noTime},
		{"time", "", "2024-01-01T24:00:00Z"}:             {noTime},
		{"time", "", ""}:                                 {noTime},
	}
	eachGuest(t, func(t *testing.T, module string) {
		h := open(t, module, nil)
		for in, want := range cases {
			expect(t, h.run(in), want...)
		}
	})
}

// This is also what holds the SDKs' SIMD code to a scalar reference.
func TestHelpersMatchTheStandardLibrary(t *testing.T) {
	pieces := []string{"a", "plain text ", "DEBUG", `"`, `\`, "\n", "\x00", "\x1f", "\x7f", "é", "😀", "\xff", "\xe2\x82"}
	eachGuest(t, func(t *testing.T, module string) {
		h := open(t, module, nil)
		random := rand.New(rand.NewPCG(1, 2))
		for range 1000 {
			text := strings.Repeat("x", random.IntN(40))
			for range random.IntN(12) {
				text += pieces[random.IntN(len(pieces))]
			}
			needle := pieces[random.IntN(len(pieces))]
			moment := time.UnixMilli(random.Int64N(2e14) - 5e13).In(time.FixedZone("", 900*(random.IntN(97)-48)))
			quoted, err := json.Marshal(text)
			must(t, err)
			valid := string([]rune(text))
			expect(t, h.run(
				event{"escape", "", text},
				event{"json", "k", `{"skip":[` + string(quoted) + `],"k":` + string(quoted) + `}`},
				event{"find", needle, text},
				event{"time", "", moment.Format(time.RFC3339Nano)},
			), strings.ReplaceAll(string(quoted), `\ufffd`, "\ufffd"), valid,
				strconv.Itoa(strings.Index(text, needle)), strconv.FormatInt(moment.UnixMilli(), 10))
		}
	})
}
