// Command ceiling does the least that the access-log job needs: it reads a file, calls the filter on every core, and
// writes and fsyncs the result. It does so to each of several files in turn, if one is to stand for a file channel.
//
//	ceiling MODULE CACHE INPUT OUTPUT...
package main

import (
	"bytes"
	"context"
	"errors"
	"io"
	"log"
	"os"
	"runtime"

	"github.com/tetratelabs/wazero"

	"github.com/sluice-stream/sluice/test/bare"
)

const (
	longestLine = 4 << 10
	blockSize   = bare.InputSize - longestLine
	// inFlight is how many blocks each core may be ahead of the last fsync.
	inFlight = 16
)

// A block is output on its way to disk. It returns to the worker that filled it.
type block struct {
	data []byte
	home chan<- []byte
}

func main() {
	if len(os.Args) < 5 {
		log.Fatal("usage: ceiling MODULE CACHE INPUT OUTPUT...")
	}
	wasm, err := os.ReadFile(os.Args[1])
	must(err)
	cache, err := wazero.NewCompilationCacheWithDir(os.Args[2])
	must(err)
	guests, err := bare.Start(context.Background(), wazero.NewRuntimeConfig().WithCompilationCache(cache), wasm, runtime.NumCPU())
	must(err)
	input, err := os.Open(os.Args[3])
	must(err)

	var workers []<-chan block
	for i, guest := range guests {
		workers = append(workers, stage(func(out chan<- block) { filter(guest, input, i, len(guests), out) }))
	}
	blocks := stage(func(out chan<- block) { inTurn(workers, out) })
	for _, path := range os.Args[4:] {
		file, err := os.Create(path)
		must(err)
		in := blocks
		written := stage(func(out chan<- block) { write(file, in, out) })
		blocks = stage(func(out chan<- block) { fsync(file, written, out) })
	}
	for b := range blocks {
		b.home <- b.data
	}
}

func stage(run func(out chan<- block)) <-chan block {
	out := make(chan block, inFlight*runtime.NumCPU())
	go func() {
		defer close(out)
		run(out)
	}()
	return out
}

// filter takes every stride-th block of the input. A line belongs to the block that holds the line feed before it.
func filter(guest *bare.Guest, input io.ReaderAt, first, stride int, out chan<- block) {
	free := make(chan []byte, inFlight)
	for range inFlight {
		free <- nil
	}
	for n := first; ; n += stride {
		text := guest.Input()
		size, err := input.ReadAt(text, int64(n)*blockSize)
		if !errors.Is(err, io.EOF) {
			must(err)
		}
		if size == 0 {
			return
		}
		from := 0
		last := min(blockSize, size-1)
		if n > 0 {
			from = bytes.IndexByte(text, '\n') + 1
		}
		must(guest.Process(context.Background(), guest.Load(from, last+bytes.IndexByte(text[last:], '\n')+1)))
		data := <-free
		if data == nil {
			data = make([]byte, 0, 2*blockSize)
		}
		data, err = guest.AppendBodies(data[:0])
		must(err)
		out <- block{data, free}
	}
}

func inTurn(workers []<-chan block, out chan<- block) {
	for n := 0; ; n++ {
		b, more := <-workers[n%len(workers)]
		if !more {
			return
		}
		out <- b
	}
}

func write(file *os.File, in <-chan block, out chan<- block) {
	for b := range in {
		_, err := file.Write(b.data)
		must(err)
		out <- b
	}
}

// fsync lets all the blocks that are waiting share one call.
func fsync(file *os.File, in <-chan block, out chan<- block) {
	for b := range in {
		waiting := len(in)
		must(file.Sync())
		out <- b
		for range waiting {
			out <- <-in
		}
	}
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
