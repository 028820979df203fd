// Package geoip adds the place and the network's owner of an IP address, from a MaxMind database.
package geoip

import (
	"context"
	_ "embed" // for the sample
	"errors"
	"net/netip"
	"slices"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/oschwald/maxminddb-golang/v2"

	"github.com/sluice-stream/sluice/filters/builtin/internal/failure"
	"github.com/sluice-stream/sluice/filters/builtin/internal/field"
	"github.com/sluice-stream/sluice/filters/builtin/internal/tablefile"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/format/document"
)

//go:embed sample.toml
var sample string

// Interceptor is the type geoip.
var Interceptor = pipeline.DefineInterceptor[geoip]("geoip", sample)

// maxCachedRecords comes to about 8 MB of a City database's.
const maxCachedRecords = 16384

var (
	errNoAddress = errors.New("the event has no IP address to look up")
	errNotFound  = errors.New("the address is not in the database")
)

type geoip struct {
	File pipeline.Path `toml:"file,required" watch:"true"`
	field.Parser
	Fields   []string `toml:"fields"`
	Required bool     `toml:"required"`
	failure.Policy

	db      tablefile.MMDB
	outputs []output
	wantsIP bool
	ipPath  document.Path
	// objects holds the JSON of records, by their offset. Many networks share one record.
	objects *lru.Cache[uintptr, document.Value]
}

func (g *geoip) Check(pipeline.Env) (err error) {
	mistakes := []error{g.PrepareBeside([]string{"ip", "address"})}
	g.ipPath = document.PathOf(append(g.Target().Names(), ipField)...)
	g.wantsIP = len(g.Fields) == 0 || slices.ContainsFunc(g.Fields, isIPField)
	if g.outputs, err = chooseOutputs(g.Fields); err != nil {
		mistakes = append(mistakes, &pipeline.KeyError{Key: "fields", Err: err})
	}
	if g.db, err = tablefile.OpenMMDB(g.File); err != nil {
		return errors.Join(append(mistakes, err)...)
	}
	mistakes = append(mistakes, checkDatabase(g.db, g.outputs))
	if len(g.Fields) == 0 {
		g.outputs = defaultOutputs(g.db.Metadata.DatabaseType)
	}
	g.objects, err = lru.New[uintptr, document.Value](maxCachedRecords)
	return errors.Join(append(mistakes, err)...)
}

func (g *geoip) Intercept(_ context.Context, b *pipeline.Batch) error {
	var builder field.Object
	var scratch []byte
	return g.Each(b, func(e pipeline.Event) error {
		text, err := g.ReadOptional(e)
		if err != nil {
			return err
		}
		address, ok := parseAddress(text)
		if !ok {
			return g.ifRequired(errNoAddress)
		}
		found, ok, err := g.db.Find(address)
		if err != nil {
			return err
		}
		if !ok {
			return g.ifRequired(errNotFound)
		}
		object, err := g.objectOf(found, &builder)
		if err != nil {
			return err
		}
		if g.needsIP(e) {
			scratch = appendWithIP(scratch[:0], address, object)
			object = scratch
		}
		if isEmpty(object) {
			return nil
		}
		return g.Write(e, object)
	})
}

func (g *geoip) ifRequired(err error) error {
	if g.Required {
		return err
	}
	return nil
}

// objectOf returns the chosen fields of a record. The result must not be written to.
func (g *geoip) objectOf(found maxminddb.Result, builder *field.Object) (document.Value, error) {
	if object, ok := g.objects.Get(found.Offset()); ok {
		return object, nil
	}
	var r record
	if found.Decode(&r) != nil {
		return nil, errRecord
	}
	builder.Reset()
	for _, o := range g.outputs {
		if text := o.text(&r); text != "" {
			builder.Add([]byte(text), o.as, o.names...)
		}
	}
	object, err := builder.JSON()
	if err != nil {
		return nil, err
	}
	object = slices.Clone(object)
	g.objects.Add(found.Offset(), object)
	return object, nil
}

// needsIP reports whether the address is written too. It must be if its text would be lost. It is not if the event has
// an ip there already, which is most often the input itself.
func (g *geoip) needsIP(e pipeline.Event) bool {
	if g.ReplacesInput() {
		return true
	}
	if !g.wantsIP {
		return false
	}
	root, err := document.Of(e)
	return err != nil || !root.Find(g.ipPath).Exists()
}

func isEmpty(object document.Value) bool { return len(object) == len("{}") }

// appendWithIP appends an object, with the address as its first member.
func appendWithIP(dst []byte, address netip.Addr, object document.Value) []byte {
	dst = append(dst, `{"`+ipField+`":"`...)
	dst = address.AppendTo(dst)
	dst = append(dst, '"')
	if !isEmpty(object) {
		dst = append(dst, ',')
	}
	return append(dst, object[1:]...)
}
