package taildir

import (
	"strings"
	"testing"
)

const (
	csvFiles   = logs + "format = 'csv'\n"
	containers = logs + "format = 'container'\n"
	stdout     = "2026-01-02T03:04:05Z stdout "
	stderr     = "2026-01-02T03:04:05Z stderr "
)

func TestCSVRecordsKeepTheirNamesAcrossRestartsAndRotation(t *testing.T) {
	runningAndStopped(t, csvFiles, func(r *rig, meanwhile func(func())) {
		r.write("a.log", "id;note\r\n1;x\r\n2;\"first\r\n")
		r.start()
		r.expect(`{"id":"1","note":"x"}`)
		meanwhile(func() { r.write("a.log", "second\"\r\n") })
		r.expect(`{"id":"2","note":"first\nsecond"}`)
		meanwhile(func() {
			r.write("a.log", "3;y\r\n")
			r.rename("a.log", "a.log.1")
			r.write("a.log", "sku,price\nb,4\n")
		})
		r.expect(`{"id":"3","note":"y"}`, `{"sku":"b","price":"4"}`)
	})
}

func TestATruncatedCSVFileWithNoHeaderKeepsItsColumns(t *testing.T) {
	runningAndStopped(t, csvFiles, func(r *rig, meanwhile func(func())) {
		r.write("a.log", "id,note\n1,x\n")
		r.start()
		r.expect(`{"id":"1","note":"x"}`)
		meanwhile(func() { r.overwrite("a.log", "2,y\n") })
		r.expect(`{"id":"2","note":"y"}`)
	})
}

func TestStartingAtTheEndOfACSVFileReadsItsHeader(t *testing.T) {
	r := newRig(t, csvFiles+"start_at = 'end'")
	r.write("a.log", "Title\nid,note\n1,x\n")
	r.write("b.log", "only,header\n")
	r.drain()
	r.write("a.log", "2,y\n")
	r.write("b.log", "3,z\n")
	r.drain(`{"id":"2","note":"y"}`, `{"only":"3","header":"z"}`)
}

func TestAnOpenLineOfOneStreamOutlastsARestartAndRepeatsNothing(t *testing.T) {
	runningAndStopped(t, containers+"max_open_files = 1", func(r *rig, meanwhile func(func())) {
		r.write("a.log", stdout+"P first \n"+stderr+"F one\n")
		r.write("b.log", stdout+"F other\n")
		r.start()
		r.expect("one", "other")
		meanwhile(func() { r.write("a.log", stderr+"P two \n"+stdout+"F half\n") })
		r.expect("first half")
		meanwhile(func() { r.write("a.log", stderr+"F halves\n") })
		r.expect("two halves")
	})
}

func TestALineIsJoinedAcrossARotation(t *testing.T) {
	runningAndStopped(t, containers, func(r *rig, meanwhile func(func())) {
		r.write("a.log", stdout+"P \xe2\x82\n"+stderr+"F one\n"+stderr+"P old \n")
		r.start()
		r.expect("one")
		meanwhile(func() {
			r.rename("a.log", "a.log.1")
			r.write("a.log", stdout+"F \xac\n"+stdout+"F two\n")
		})
		r.expect("€", "two")
		meanwhile(func() { r.write("a.log", stderr+"F new\n") })
		r.expect("old new")
	})
}

func TestAPieceThatCannotBeCarriedIsSentAsItIs(t *testing.T) {
	r := newRig(t, containers+"rotate_wait = '20ms'")
	long := strings.Repeat("x", 300<<10)
	r.write("a.log", stdout+"P "+long+"\n"+stderr+"F one\n")
	r.write("b.log", stdout+"P last words\n")
	r.start()
	r.expect("one")
	r.rename("a.log", "a.log.1")
	r.rename("b.log", "b.log.1")
	r.write("a.log", stdout+"F rest\n")
	r.expect(long, "rest", "last words")
	r.finish()
}
