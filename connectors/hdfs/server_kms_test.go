//go:build integration

package hdfs

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
)

// keyDenied makes the KMS refuse to decrypt.
var keyDenied atomic.Bool

// kmsHandler speaks as much of the API of Hadoop's KMS as a namenode and its clients need. Every key exists, and a
// file's key is stored as it is.
func kmsHandler() http.Handler {
	type object = map[string]any
	reply := func(w http.ResponseWriter, status int, body any) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(body)
	}
	random := func() string {
		block := make([]byte, 16)
		_, _ = rand.Read(block)
		return base64.RawURLEncoding.EncodeToString(block)
	}
	mux := http.NewServeMux()
	mux.HandleFunc("OPTIONS /", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("GET /kms/v1/key/{name}/_metadata", func(w http.ResponseWriter, _ *http.Request) {
		reply(w, http.StatusOK, object{"cipher": "AES/CTR/NoPadding", "length": 128, "created": 1 << 40, "versions": 1})
	})
	mux.HandleFunc("GET /kms/v1/key/{name}/_eek", func(w http.ResponseWriter, r *http.Request) {
		n, _ := strconv.Atoi(r.FormValue("num_keys"))
		keys := make([]object, n)
		for i := range keys {
			keys[i] = object{
				"versionName": r.PathValue("name") + "@0", "iv": random(),
				"encryptedKeyVersion": object{"versionName": "EEK", "material": random()},
			}
		}
		reply(w, http.StatusOK, keys)
	})
	mux.HandleFunc("POST /kms/v1/keyversion/{version}/_eek", func(w http.ResponseWriter, r *http.Request) {
		var key struct{ Name, Material string }
		if json.NewDecoder(r.Body).Decode(&key) != nil || keyDenied.Load() {
			reply(w, http.StatusForbidden, object{"RemoteException": object{"message": "not allowed to do 'DECRYPT_EEK'"}})
			return
		}
		material := strings.TrimRight(strings.TrimSpace(key.Material), "=")
		reply(w, http.StatusOK, object{"name": key.Name, "versionName": "EK", "material": material})
	})
	return mux
}
