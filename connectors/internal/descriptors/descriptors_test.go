package descriptors

import "testing"

func TestFilesShareHalfOfTheDescriptors(t *testing.T) {
	b := &budget{total: 1024}
	tail := b.claim(512)
	sink := b.claim(512)
	modest := b.claim(12)
	if tail.Limit() != 250 || sink.Limit() != 250 || modest.Limit() != 12 {
		t.Errorf("the limits are %d, %d and %d, want 250, 250 and 12", tail.Limit(), sink.Limit(), modest.Limit())
	}
	sink.Release()
	if tail.Limit() != 500 {
		t.Errorf("after a release the limit is %d, want 500", tail.Limit())
	}
}

func TestConnectionsGetWhatFilesDoNotClaim(t *testing.T) {
	b := &budget{total: 1024}
	b.claim(100)
	accepted := 0
	for b.addConnection() {
		accepted++
	}
	if want := 1024 - 256 - 100; accepted != want {
		t.Errorf("%d connections were accepted, want %d", accepted, want)
	}
	b.removeConnection()
	if !b.addConnection() {
		t.Error("a closed connection made no room")
	}
}
