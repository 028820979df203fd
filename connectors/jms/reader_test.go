package jms

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"github.com/sluice-stream/sluice/pipeline"
)

const (
	testMaxBody = 8
	testMark    = "-K7Q"
	sentinel    = "RECEIPT\nreceipt-id:next\nmark:" + testMark + "\n\n\x00\n"
)

func newTestReader(in io.Reader, maxBody int, classic bool) *reader {
	r := newReader(in, maxBody)
	r.classic = classic
	r.mark = []byte(testMark)
	r.prompt = func() error { return nil }
	return r
}

func TestFrames(t *testing.T) {
	for name, c := range map[string]struct {
		wire, ack, body                string
		classic, longBody, longHeaders bool
	}{
		"heartbeats and CRLF": {wire: "\n\r\nMESSAGE\r\nack:1\r\n\r\nhi\x00", ack: "1", body: "hi"},
		"escapes":             {wire: "MESSAGE\n" + `ack:\c\\n\r\n:\t\` + "\n\n\x00", ack: ":\\n\r\n:\\t\\"},
		"repeated header":     {wire: "MESSAGE\nack:1\nack:2\n\n\x00", ack: "1"},
		"counted":             {wire: "MESSAGE\ncontent-length:3\n\n\x00\xc0\x80\x00", body: "\x00\xc0\x80", classic: true},
		"text at the limit":   {wire: "MESSAGE\n\n12345678\x00", body: "12345678"},
		"long text":           {wire: "MESSAGE\n\n123456789\x00", body: "12345678", longBody: true},
		"long counted":        {wire: "MESSAGE\ncontent-length:9\n\n123456789\x00", body: "12345678", longBody: true},
		"NUL in text":         {wire: "MESSAGE\n\na\x00b\x00\x00\n", body: "a\x00b\x00", classic: true},
		"Java's UTF-8":        {wire: "MESSAGE\n\n\xed\xa0\xbd\xed\xb8\x80\xc0\x80\x00\n", body: "😀\x00", classic: true},
		"length too low":      {wire: "MESSAGE\ncontent-length:1\n\nabc\x00\n", body: "abc", classic: true},
		"length too high":     {wire: "MESSAGE\ncontent-length:999\n\nabc\x00\n\n", body: "abc", classic: true},
		"length no number":    {wire: "MESSAGE\ncontent-length:many\n\nabc\x00\n", body: "abc", classic: true},
		"long header":         {wire: "MESSAGE\na:" + strings.Repeat("x", maxHeaderBytes) + "\nack:1\n\n\x00", ack: "1", longHeaders: true},
		"many headers":        {wire: "MESSAGE\n" + strings.Repeat("a:b\n", 2*pipeline.MaxHeaders) + "ack:1\n\n\x00", ack: "1", longHeaders: true},
	} {
		t.Run(name, func(t *testing.T) {
			wire := c.wire + sentinel
			inputs := []io.Reader{strings.NewReader(wire), iotest.OneByteReader(strings.NewReader(wire))}
			for _, in := range inputs {
				r := newTestReader(in, testMaxBody, c.classic)
				must(t, r.next())
				f := &r.frame
				if string(f.get("ack")) != c.ack || string(f.body) != c.body || f.longBody != c.longBody || f.longHeaders != c.longHeaders {
					t.Errorf("got ack %q, body %q, longBody %v, longHeaders %v", f.get("ack"), f.body, f.longBody, f.longHeaders)
				}
				must(t, r.next())
				if string(f.get("receipt-id")) != "next" || f.longBody || f.longHeaders {
					t.Errorf("the next frame is %+v", f)
				}
			}
		})
	}
}

func TestBadFrames(t *testing.T) {
	for wire, want := range map[string]error{
		"\x00\x00\x01\x52\x01ActiveMQ":                       errNotSTOMP,
		"MESSAGES\n\n\x00":                                   errNotSTOMP,
		"MESSAGE\ncontent-length:-1\n\n\x00":                 errLength,
		"MESSAGE\ncontent-length:1\n\nab\x00":                errLength,
		"MESSAGE\ncontent-length:9000000000000000000\n\nabc": io.EOF,
		"MESSAGE\n\nabc":                                     io.EOF,
	} {
		r := newReader(strings.NewReader(wire), pipeline.MaxEventBytes)
		if err := r.next(); !errors.Is(err, want) || cap(r.frame.body) > len(wire) {
			t.Errorf("%q: got %v and a body of capacity %d, want %v", wire, err, cap(r.frame.body), want)
		}
	}
}

func FuzzReader(f *testing.F) {
	f.Add([]byte("MESSAGE\nack:a\\c\ncontent-length:2\n\nhi\x00\n"+sentinel), false)
	f.Add([]byte("MESSAGE\r\n\r\n\xed\xa0\xbd\xed\xb8\x80\x00 and more\x00\n"+sentinel), true)
	f.Fuzz(func(t *testing.T, wire []byte, classic bool) {
		r := newTestReader(bytes.NewReader(wire), testMaxBody, classic)
		for r.next() == nil {
			if f := r.frame; f.body == nil || len(f.body) > testMaxBody || len(f.fields) > pipeline.MaxHeaders+len(essential) {
				t.Fatalf("a frame has %d headers and the body %q", len(f.fields), f.body)
			}
		}
		if utf8.Valid(wire) && !bytes.Equal(fromJavaUTF8(append(bytes.Clone(wire), 0xC0, 0x80)), append(bytes.Clone(wire), 0)) {
			t.Error("valid UTF-8 was changed")
		}
	})
}

func FuzzBytesAreNeverTakenForTheEndOfTheirFrame(f *testing.F) {
	for _, body := range []string{"", "\x00\n", "\x00\nMESSAGE\nack:1", "a\x00\nRECEIPT\nreceipt-id:left\n\n\x00\n", "\x00\n\n\nMESS"} {
		f.Add(body)
	}
	f.Fuzz(func(t *testing.T, body string) {
		body = strings.ReplaceAll(body, testMark, "mark")
		wire := fmt.Sprintf("MESSAGE\ncontent-length:%d\n\n%s\x00\n%s", len(body), body, sentinel)
		for _, in := range []io.Reader{strings.NewReader(wire), iotest.OneByteReader(strings.NewReader(wire))} {
			r := newTestReader(in, len(body), true)
			must(t, r.next())
			if string(r.frame.body) != body || r.frame.longBody {
				t.Fatalf("%q came as %q", body, r.frame.body)
			}
		}
	})
}

func FuzzValueStaysInItsHeader(f *testing.F) {
	f.Add("a = 'b'\nack:auto\r\n\nSEND\\n\\")
	f.Fuzz(func(t *testing.T, value string) {
		value = "x" + strings.ReplaceAll(value, "\x00", "")
		r := newReader(bytes.NewReader(encode("MESSAGE", header{"selector", value})), testMaxBody)
		must(t, r.next())
		if f := r.frame; len(f.fields) != 1 || string(f.get("selector")) != value || len(f.body) > 0 {
			t.Errorf("%q came back as %q with the body %q", value, f.fields, f.body)
		}
	})
}

func BenchmarkMessages(b *testing.B) {
	const count = 1000
	wire := strings.Repeat(fmt.Sprintf("MESSAGE\nack:ID\\c1\nmessage-id:ID\\c2\ndestination:/queue/q\nregion:eu\n\n%200d\x00\n", 0), count)
	in := strings.NewReader("")
	r := newReader(in, 1<<20)
	c := converter{}
	var acks []byte
	b.ReportAllocs()
	b.SetBytes(int64(len(wire)))
	for b.Loop() {
		in.Reset(wire)
		batch := pipeline.NewBatch()
		acks = acks[:0]
		for range count {
			err := r.next()
			if err == nil {
				c.add(batch, &r.frame)
				acks = appendAck(acks, r.frame.get("ack"))
			}
			if err != nil {
				b.Fatal(err)
			}
		}
		batch.Release()
	}
}
