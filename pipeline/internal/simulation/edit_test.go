package simulation

import "slices"

// editor makes one change to a topology. Its source and destination are chosen by chance.
type editor struct {
	*dice
	topology    *topology
	source      *sourceConfig
	destination *destinationConfig
}

var edits = []func(editor){
	editor.addSource, editor.changeSource, editor.rerouteSource, editor.renameSource, editor.removeSource,
	editor.addInterceptor, editor.changeInterceptor, editor.renameInterceptor, editor.removeInterceptor,
	editor.swapKeepers,
	editor.addDestination, editor.resizeChannel, editor.retypeChannel, editor.renameChannel, editor.removeDestination,
	editor.addSink, editor.changeSink, editor.renameSink, editor.removeSink,
}

// edited returns a copy of t with one change, or now and then with several.
func (t topology) edited(d *dice) topology {
	next := t.clone()
	for next.toml() == t.toml() || d.oneIn(4) {
		pick(d, edits...)(editor{
			dice:        d,
			topology:    &next,
			source:      &next.sources[d.IntN(len(next.sources))],
			destination: &next.destinations[d.IntN(len(next.destinations))],
		})
	}
	return next
}

// broken returns a copy of t that a reload must reject, after it has opened the other new components.
func (t topology) broken(d *dice) topology {
	t = t.clone()
	s := &t.sources[len(t.sources)-1]
	s.interceptors = append(s.interceptors, interceptorConfig{name: d.name(owner(s.name) + "_filter"), cannotOpen: true})
	return t
}

func (e editor) addSource() {
	e.topology.sources = append(e.topology.sources, drawSource(e.dice, e.topology.destinations))
}

func (e editor) changeSource()  { e.source.batchSize = 1 + e.IntN(4) }
func (e editor) rerouteSource() { e.source.drawRoutes(e.dice, e.topology.destinations) }
func (e editor) renameSource()  { e.source.name = e.name(owner(e.source.name) + "_source") }
func (e editor) removeSource()  { e.topology.sources = withoutOne(e.dice, e.topology.sources) }

func (e editor) addInterceptor() {
	added := drawInterceptor(e.dice, e.name(owner(e.source.name)+"_filter"))
	e.source.interceptors = slices.Insert(e.source.interceptors, e.IntN(len(e.source.interceptors)+1), added)
}

func (e editor) changeInterceptor() {
	if chain := e.source.interceptors; len(chain) > 0 {
		i := e.IntN(len(chain))
		chain[i] = drawInterceptor(e.dice, chain[i].name)
	}
}

func (e editor) renameInterceptor() {
	if chain := e.source.interceptors; len(chain) > 0 {
		chain[e.IntN(len(chain))].name = e.name(owner(e.source.name) + "_filter")
	}
}

func (e editor) removeInterceptor() {
	if chain := e.source.interceptors; len(chain) > 0 {
		i := e.IntN(len(chain))
		e.source.interceptors = slices.Delete(chain, i, i+1)
	}
}

// swapKeepers moves no other interceptor, which a dead letter would then pass twice.
func (e editor) swapKeepers() {
	if chain := e.source.interceptors; len(chain) > 1 && chain[0].isKeeper() && chain[1].isKeeper() {
		slices.Reverse(chain[:2])
	}
}

func (e editor) addDestination() {
	added := drawDestination(e.dice)
	e.source.required = append(e.source.required, added.name())
	e.topology.destinations = append(e.topology.destinations, added)
}

func (e editor) resizeChannel() { e.destination.capacity = drawCapacity(e.dice) }
func (e editor) retypeChannel() { e.destination.kind = drawChannelKind(e.dice) }
func (e editor) renameChannel() { e.destination.channel = e.name(e.destination.name() + "_channel") }

func (e editor) removeDestination() {
	t := e.topology
	t.destinations = withoutOne(e.dice, t.destinations)
	isGone := func(name string) bool {
		_, found := t.destination(name)
		return !found
	}
	for i, s := range t.sources {
		if slices.ContainsFunc(slices.Concat(s.required, s.optional), isGone) {
			t.sources[i].drawRoutes(e.dice, t.destinations)
		}
	}
}

func (e editor) addSink() { e.destination.addSink(e.dice) }

func (e editor) changeSink() {
	sinks := e.destination.sinks
	sinks[e.IntN(len(sinks))].batchSize = 1 + e.IntN(4)
}

func (e editor) renameSink() {
	sinks := e.destination.sinks
	sinks[e.IntN(len(sinks))].name = e.name(e.destination.name() + "_sink")
}

func (e editor) removeSink() { e.destination.sinks = withoutOne(e.dice, e.destination.sinks) }

// withoutOne removes any element, unless it is the only one.
func withoutOne[T any](d *dice, all []T) []T {
	if len(all) == 1 {
		return all
	}
	i := d.IntN(len(all))
	return slices.Delete(all, i, i+1)
}
