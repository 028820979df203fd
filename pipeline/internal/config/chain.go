package config

import (
	"maps"
	"slices"

	"github.com/sluice-stream/sluice/pipeline"
)

// LoadChain reads and checks only the interceptor of this name or, if there is none, the interceptors of the source of
// this name. An empty name stands for the config's only source or, if it has no source, its only interceptor.
// The other tables may be missing or wrong, and their secrets are not read.
func LoadChain(file, name string, options Options) (chain []*Step, err error) {
	_, err = loadPart(file, options, func(l *loader, top *table) {
		l.clusters = byName(named(top, "clusters"))
		interceptors := byName(named(top, "interceptors"))
		for _, name := range l.chainNames(name, interceptors, byName(named(top, "sources"))) {
			if n, ok := interceptors[name]; ok {
				chain = append(chain, l.interceptor(n))
			} else {
				top.report(nil, "there is no interceptor %q; %s", name, Suggest(name, slices.Sorted(maps.Keys(interceptors))))
			}
		}
	})
	return chain, err
}

func (l *loader) chainNames(name string, interceptors, sources map[string]node) []string {
	if _, ok := interceptors[name]; ok {
		return []string{name}
	}
	sourceNames := slices.Sorted(maps.Keys(sources))
	allNames := append(slices.Sorted(maps.Keys(interceptors)), sourceNames...)
	switch {
	case len(interceptors) == 0:
		l.doc.abandon("it has no interceptors to try; add a table [interceptors.NAME]")
		return nil
	case name == "" && len(allNames) == 1:
		return allNames
	case name == "" && len(sources) == 1:
		name = sourceNames[0]
	}
	n, ok := sources[name]
	if !ok {
		l.doc.abandon("name an interceptor or a source; %s", Suggest(name, allNames))
		return nil
	}
	source := Component{Kind: pipeline.KindSource, Name: name}
	var keys struct {
		Interceptors []string `toml:"interceptors,required"`
	}
	l.doc.table(n, source.String()).only("interceptors").fill(&keys)
	return keys.Interceptors
}

func byName(tables []node) map[string]node {
	all := map[string]node{}
	for _, n := range tables {
		all[n.key()] = n
	}
	return all
}
