// This is the benchmark guest in Go. The README above this folder specifies it.
package main

import (
	"encoding/json"
	"errors"

	sluice "github.com/sluice-stream/sluice/filters/sdk/go"
)

var job func(*sluice.Event) error

func setup(s *sluice.Setup) error {
	switch s.Param("with", "") {
	case "paths":
		job = withPaths
	case "library":
		job = withLibrary
	case "state":
		job = withState
		s.KeepState()
	default:
		return errors.New("param with: must be paths, library or state")
	}
	return nil
}

func withPaths(e *sluice.Event) error {
	status, _ := e.Get("status").Int()
	if status < 400 || string(e.Get("url.path").Text()) == "/healthz" {
		return nil
	}
	e.Set("level", "error")
	e.Set("user.flagged", true)
	e.Remove("cookie")
	return nil
}

func withLibrary(e *sluice.Event) error {
	var body map[string]any
	if err := json.Unmarshal(e.Body(), &body); err != nil {
		return err
	}
	status, _ := body["status"].(float64)
	url, _ := body["url"].(map[string]any)
	if status < 400 || url["path"] == "/healthz" {
		return nil
	}
	body["level"] = "error"
	if user, ok := body["user"].(map[string]any); ok {
		user["flagged"] = true
	}
	delete(body, "cookie")
	text, err := json.Marshal(body)
	e.SetBody(text)
	return err
}

func withState(e *sluice.Event) error {
	e.State().Get(e.Body())
	e.State().Put(e.Body(), []byte("1"), 0)
	return nil
}

func init() {
	sluice.Register(sluice.Filter{Setup: setup, Process: func(e *sluice.Event) error { return job(e) }})
}

func main() {}
