package expression

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"hash"
	"sync"
)

func (ev *Evaluator) hexText(sum []byte) value {
	start := len(ev.buffer)
	ev.buffer = hex.AppendEncode(ev.buffer, sum)
	return ev.made(textKind, start)
}

func hashSHA256(ev *Evaluator, args []value) value {
	sum := sha256.Sum256(args[0].text)
	return ev.hexText(sum[:])
}

var errEmptyKey = errors.New("the key is empty, so anyone could work out the hashes; give a secret one")

// keyedHashes returns a pool of HMACs, since making one costs more than using it.
func keyedHashes(key string) (*sync.Pool, error) {
	if key == "" {
		return nil, errEmptyKey
	}
	return &sync.Pool{New: func() any { return hmac.New(sha256.New, []byte(key)) }}, nil
}

func hashHMAC(c call) runner {
	hashesOf := compiledArgument(c, 1, keyedHashes)
	return func(ev *Evaluator, args []value) value {
		hashes, ok := hashesOf(ev, args)
		if !ok {
			return value{}
		}
		h := hashes.Get().(hash.Hash)
		defer hashes.Put(h)
		h.Reset()
		h.Write(args[0].text)
		start := len(ev.buffer)
		ev.buffer = h.Sum(ev.buffer)
		return ev.hexText(ev.since(start))
	}
}

func toBase64(ev *Evaluator, args []value) value {
	start := len(ev.buffer)
	ev.buffer = base64.StdEncoding.AppendEncode(ev.buffer, args[0].text)
	return ev.made(textKind, start)
}

// fromBase64 takes the standard alphabet and that for URLs, with or without padding.
func fromBase64(ev *Evaluator, args []value) value {
	text := bytes.TrimRight(bytes.TrimSpace(args[0].text), "=")
	alphabet := base64.RawStdEncoding
	if bytes.ContainsAny(text, "-_") {
		alphabet = base64.RawURLEncoding
	}
	start := len(ev.buffer)
	decoded, err := alphabet.AppendDecode(ev.buffer, text)
	if err != nil {
		return ev.fail("the text is not base64")
	}
	ev.buffer = decoded
	return ev.made(textKind, start)
}
