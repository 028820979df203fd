package manifest

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

const version1 = `{
  "sluice_manifest": 1,
  "journals": [
    {
      "dir": "channels/old",
      "channel": "queue",
      "backlog": true
    },
    {
      "dir": "/var/queue",
      "channel": "queue"
    }
  ],
  "sources": [
    {
      "name": "in",
      "type": "taildir",
      "keys": "01",
      "paths": [
        "/var/log/*.log"
      ],
      "id_salt": "again",
      "journals": [
        "/var/queue"
      ]
    }
  ],
  "sinks": [
    {
      "name": "out",
      "type": "file",
      "keys": "02"
    }
  ]
}
`

func readText(t *testing.T, text string) (dir string, m Manifest, err error) {
	dir = t.TempDir()
	if err := os.WriteFile(Path(dir), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	m, err = Read(dir)
	return dir, m, err
}

func TestVersion1IsReadAndWrittenByteForByte(t *testing.T) {
	dir, got, err := readText(t, version1)
	want := Manifest{
		Version:  1,
		Journals: []Journal{{filepath.Join(dir, "channels/old"), "queue", true}, {"/var/queue", "queue", false}},
		Sources:  []Component{{"in", "taildir", "01", []string{"/var/log/*.log"}, "again", []string{"/var/queue"}}},
		Sinks:    []Component{{Name: "out", Type: "file", Keys: "02"}},
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("read %+v: %v", got, err)
	}
	if err := Write(dir, want); err != nil {
		t.Fatal(err)
	}
	if text, err := os.ReadFile(Path(dir)); err != nil || string(text) != version1 {
		t.Errorf("wrote %s: %v", text, err)
	}
}

func TestANewerVersionIsRefusedAndDamageIsNamed(t *testing.T) {
	if _, _, err := readText(t, `{"sluice_manifest": 2, "journals": {}}`); err == nil || !strings.Contains(err.Error(), "newer release") {
		t.Errorf("a newer version: %v", err)
	}
	if _, _, err := readText(t, version1[:40]); !errors.Is(err, ErrDamaged) {
		t.Errorf("a cut file: %v", err)
	}
}
