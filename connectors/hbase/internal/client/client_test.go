package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"testing"

	"github.com/tsuna/gohbase/pb"
)

func TestAFailedChangeTakesTheLaterOnesToItsRowWithIt(t *testing.T) {
	low := regionServer(t, func(value string) string {
		return map[string]string{"a2": "org.apache.hadoop.hbase.RegionTooBusyException", "z1": "WrongServer"}[value]
	})
	high := regionServer(t, func(value string) string { return map[string]string{"b1": "WrongServer"}[value] })
	regions := layout{{name: []byte("1"), end: []byte("g"), server: low}, {name: []byte("2"), start: []byte("m"), server: high}}
	rows := rowsOf("a1", "a2", "b1", "z1", "a3", "h1")
	newClient(t).sendByServer(t.Context(), regions, rows)

	if again := rowsToRetry(rows); !slices.Equal(again, []*Row{rows[1], rows[4], rows[5]}) {
		t.Errorf("%d rows are to be put again, want a2, a3 and h1", len(again))
	}
	if got := fmt.Sprint(rows[4].Err); got != "RegionTooBusyException: the server is overloaded" {
		t.Errorf("a3 failed with %q", got)
	}
	if !errors.Is(rows[5].Err, errNoRegion) {
		t.Errorf("h1, which is between the regions, failed with %v", rows[5].Err)
	}
}

func TestWhoseFaultAnExceptionIs(t *testing.T) {
	for class, want := range map[string]error{
		"ConstraintException":         ErrRefused,
		"RegionTooBusyException":      ErrRegion,
		"IOException":                 ErrRegion,
		"NoSuchColumnFamilyException": nil,
	} {
		server := regionServer(t, func(value string) string { return map[string]string{"a1": class}[value] })
		regions := layout{{name: []byte("1"), end: []byte("m"), server: server}, {name: []byte("2"), start: []byte("m"), server: server}}
		for _, regions := range []layout{regions, regions[:1]} {
			rows := rowsOf("a1", "b1")
			newClient(t).sendByServer(t.Context(), regions, rows)
			blameRegions(regions, rowsToRetry(rows))
			for _, mark := range []error{ErrRefused, ErrRegion, ErrTooLarge} {
				wholeTable := len(regions) == 1 && errors.Is(mark, ErrRegion)
				if errors.Is(rows[0].Err, mark) != (errors.Is(want, mark) && !wholeTable) || rows[0].Err == nil || rows[1].Err != nil {
					t.Errorf("%s in %d regions: got %v and %v", class, len(regions), rows[0].Err, rows[1].Err)
				}
			}
		}
	}
}

func TestASilentServerDoesNotOutlastTheContext(t *testing.T) {
	for _, role := range []string{"ZooKeeper", "region server"} {
		t.Run(role, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			silent := listen(t, func(socket net.Conn) {
				_, _ = socket.Read(make([]byte, 1))
				cancel()
				_, _ = io.Copy(io.Discard, socket)
			})
			c := newClient(t, silent)
			rows := rowsOf("a1")
			if role != "ZooKeeper" {
				c.regions = layout{{name: []byte("1"), server: silent}}
			}
			c.Put(ctx, rows)
			if got := fmt.Sprint(rows[0].Err); !strings.Contains(got, role) || !strings.Contains(got, "no answer") {
				t.Errorf("got %q", got)
			}
		})
	}
}

func TestARowWithNoAnswerIsNotStored(t *testing.T) {
	rows := rowsOf("a1", "b1")
	rows[0].region = &region{name: []byte("1")}
	rows[1].region = rows[0].region
	results := []*pb.ResultOrException{{Index: new(uint32(1))}, {Index: new(uint32(2))}, {}}
	settle(rows, newRequest([]byte("d"), rows), &pb.MultiResponse{RegionActionResult: []*pb.RegionActionResult{{ResultOrException: results}}})
	if !errors.Is(rows[0].Err, errUnanswered) || rows[1].Err != nil {
		t.Errorf("got %v and %v, want only the second stored", rows[0].Err, rows[1].Err)
	}
}

func TestRequestsAreBounded(t *testing.T) {
	third := strings.Repeat("x", requestBytes/3)
	for want, rows := range map[int][]*Row{
		1:           rowsOf(third+third+third, "a"),
		2:           rowsOf(third, third, third),
		requestRows: slices.Repeat(rowsOf("a"), requestRows+1),
	} {
		if got := nextRequest(rows); got != want {
			t.Errorf("a request has %d rows, want %d", got, want)
		}
	}
}

func TestASplitParentTakesNoRows(t *testing.T) {
	const info = "PBUF\x08\x01\x12\x06\x0a\x01n\x12\x01t" // an id and a table's name
	for stored, want := range map[string]string{info: "rs:1", info + "\x28\x01\x30\x01": ""} {
		r, err := parseRegion(&pb.Result{Cell: []*pb.Cell{
			{Qualifier: []byte("regioninfo"), Value: []byte(stored)},
			{Qualifier: []byte("server"), Value: []byte("rs:1")},
		}})
		if err != nil || r.server != want {
			t.Errorf("got the server %q (%v), want %q", r.server, err, want)
		}
	}
}

func FuzzMetaZnode(f *testing.F) {
	const znode = "\xff\x00\x00\x00\x02idPBUF\x0a\x06\x0a\x02rs\x10\x07"
	if server, err := parseMetaZnode([]byte(znode)); server != "rs:7" {
		f.Fatalf("got %q, %v", server, err)
	}
	f.Add([]byte(znode))
	f.Add([]byte("\xff\xff\xff\xff\xff"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if server, err := parseMetaZnode(data); (server == "") == (err == nil) {
			t.Errorf("got %q, %v", server, err)
		}
	})
}
