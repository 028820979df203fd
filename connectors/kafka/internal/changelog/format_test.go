package changelog

import (
	"reflect"
	"testing"

	"github.com/sluice-stream/sluice/pipeline/state"
)

// These are version 1, which every later release must read.
const (
	goldenCheckpoint  = "1/states/0/00000000000000cd-0"
	goldenPieceKey    = "g/logs/3/00000000000000ab-7"
	goldenPiece       = "\x01\x01" + "\x05\x05\x03abc" + "\xac\x02\x05\x02de"
	goldenManifestKey = "g/logs/3/00000000000000cd-0"
	goldenManifest    = "\x01\x02\x01" + "\x04once\x01" + "\xab\x00\x00\x00\x00\x00\x00\x00\x07\x01"
)

var goldenChanges = []state.Change{
	{Filter: "once", Number: 5, Oldest: 5, Data: []byte("abc")},
	{Filter: "once", Number: 300, Oldest: 5, Data: []byte("de")},
}

func topicWith(piece, manifest []byte) *fakeTopic {
	first, _ := parseRecord([]byte(goldenPieceKey), piece)
	second, _ := parseRecord([]byte(goldenManifestKey), manifest)
	return &fakeTopic{id: 1, records: []record{first, second}}
}

func TestTheStoredFormIsWrittenAndRead(t *testing.T) {
	golden := topicWith([]byte(goldenPiece), []byte(goldenManifest))
	written := new(fakeTopic)
	l, origin := open(t, written.store("g"), logs(3), "")
	l.histories["once"] = &history{next: recordID{0xab, 7}}
	l.nextManifest = recordID{0xcd, 0}
	origin.untaken = goldenChanges
	if checkpoint := commit(t, l); checkpoint != goldenCheckpoint || !reflect.DeepEqual(written.records, golden.records) {
		t.Errorf("got %s and %v", checkpoint, written.records)
	}
	if key := written.records[0].key(); string(key) != goldenPieceKey {
		t.Errorf("the key is %s", key)
	}

	_, origin = open(t, golden.store("g"), logs(3), goldenCheckpoint)
	if !reflect.DeepEqual(origin.state["once"], goldenChanges) {
		t.Errorf("got %v", origin.state)
	}
}

func FuzzRestore(f *testing.F) {
	f.Add([]byte(goldenPiece), []byte(goldenManifest), goldenCheckpoint)
	f.Fuzz(func(t *testing.T, piece, manifest []byte, checkpoint string) {
		if r, ok := parseRecord([]byte(checkpoint), nil); ok && string(r.key()) != checkpoint {
			t.Errorf("the key %q is read as %q", checkpoint, r.key())
		}
		origin := new(fakeOrigin)
		_, err := topicWith(piece, manifest).store("g").Open(t.Context(), logs(3), Checkpoint(checkpoint), origin)
		size := 0
		for _, changes := range origin.state {
			for _, c := range changes {
				size += len(c.Data)
			}
		}
		if size > len(piece)+len(manifest) || err != nil && origin.state != nil {
			t.Errorf("it restores %d bytes, with the error %v", size, err)
		}
	})
}
