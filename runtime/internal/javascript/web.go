package javascript

import (
	"bytes"
	"crypto/hmac"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"errors"
	"fmt"
	"hash"
	"unicode/utf8"

	"github.com/nlnwa/whatwg-url/url"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"

	"github.com/sluice-stream/sluice/runtime/internal/quickjs"
)

// maxURLBytes keeps the conversion of a host name quick, since a native cannot be interrupted.
const maxURLBytes = 64 << 10

var errLongURL = errors.New("a URL must be no longer than 64 KiB")

func (g *guest) webNatives() natives {
	return natives{"parseURL": g.parseURL, "editURL": g.editURL, "digest": g.digest, "encodingName": g.encodingName, "decode": g.decode}
}

// parseURL takes a URL and an optional base. It returns the parts of the result, or undefined if that is not valid.
func (g *guest) parseURL(args quickjs.Args) (quickjs.Value, error) {
	text := string(g.vm.Bytes(args[0]))
	var base string
	if args[1] != quickjs.Undefined {
		base = string(g.vm.Bytes(args[1]))
	}
	if len(text)+len(base) > maxURLBytes {
		return quickjs.Undefined, errLongURL
	}
	var parsed *url.Url
	var invalid error
	if args[1] == quickjs.Undefined {
		parsed, invalid = url.Parse(text)
	} else if parsed, invalid = url.Parse(base); invalid == nil {
		parsed, invalid = parsed.Parse(text)
	}
	if invalid != nil {
		return quickjs.Undefined, nil //nolint:nilerr // the SDK throws, with the type that the standard asks for
	}
	return g.urlParts(parsed), nil
}

// urlParts is in the order of guest/url.js.
func (g *guest) urlParts(u *url.Url) quickjs.Value {
	return g.strings(u.Href(false), u.Protocol(), u.Username(), u.Password(), u.Host(), u.Hostname(), u.Port(), u.Pathname(), u.Search(), u.Hash())
}

var urlSetters = map[string]func(*url.Url, string){
	"protocol": (*url.Url).SetProtocol, "username": (*url.Url).SetUsername, "password": (*url.Url).SetPassword,
	"host": (*url.Url).SetHost, "hostname": (*url.Url).SetHostname, "port": (*url.Url).SetPort,
	"pathname": (*url.Url).SetPathname, "search": (*url.Url).SetSearch, "hash": (*url.Url).SetHash,
}

// editURL takes a valid URL, the name of a part and its new value. It returns the parts of the result.
func (g *guest) editURL(args quickjs.Args) (quickjs.Value, error) {
	href := string(g.vm.Bytes(args[0]))
	set := urlSetters[string(g.vm.Bytes(args[1]))]
	value := string(g.vm.Bytes(args[2]))
	if max(len(href), len(value)) > maxURLBytes {
		return quickjs.Undefined, errLongURL
	}
	parsed, err := url.Parse(href)
	if err != nil {
		return quickjs.Undefined, err
	}
	set(parsed, value)
	return g.urlParts(parsed), nil
}

var hashes = map[string]func() hash.Hash{
	"md5": md5.New, "sha1": sha1.New, "sha256": sha256.New, "sha384": sha512.New384, "sha512": sha512.New,
}

// digest takes the name of a hash, data and an optional key. It returns the hash of the data, or with a key its HMAC.
func (g *guest) digest(args quickjs.Args) (quickjs.Value, error) {
	name := g.vm.Bytes(args[0])
	newHash, known := hashes[string(name)]
	if !known {
		return quickjs.Undefined, fmt.Errorf("the hash %.40q is not available; use SHA-256, SHA-384, SHA-512, SHA-1 or MD5", name)
	}
	h := newHash()
	if args[2] != quickjs.Undefined {
		h = hmac.New(newHash, g.vm.Bytes(args[2]))
	}
	h.Write(g.vm.Bytes(args[1]))
	return g.vm.NewBytes(h.Sum(nil)), nil
}

// encodingName returns the standard name for a label of an encoding, or undefined.
func (g *guest) encodingName(args quickjs.Args) (quickjs.Value, error) {
	encoding, unknown := htmlindex.Get(string(g.vm.Bytes(args[0])))
	if unknown != nil {
		return quickjs.Undefined, nil //nolint:nilerr // the SDK throws, with the type that the standard asks for
	}
	name, err := htmlindex.Name(encoding)
	return g.vm.NewString([]byte(name)), err
}

// decode takes an encoding's name, bytes, and whether they must be valid. It returns their text, or undefined if they
// must be valid and are not.
func (g *guest) decode(args quickjs.Args) (quickjs.Value, error) {
	encoding, err := htmlindex.Get(string(g.vm.Bytes(args[0])))
	if err != nil {
		return quickjs.Undefined, err
	}
	data := g.vm.Bytes(args[1])
	if encoding == unicode.UTF8 && utf8.Valid(data) {
		return g.vm.NewString(data), nil
	}
	text, err := encoding.NewDecoder().Bytes(data)
	if err != nil {
		return quickjs.Undefined, err
	}
	if args[2] == quickjs.True && bytes.ContainsRune(text, utf8.RuneError) {
		// The data may really hold that character, and then it survives a round trip.
		if again, _ := encoding.NewEncoder().Bytes(text); !bytes.Equal(again, data) {
			return quickjs.Undefined, nil
		}
	}
	return g.vm.NewString(text), nil
}
