package elasticsearch

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// elasticPriority is that of Elasticsearch's own templates, such as the one for the data streams logs-*-*. The built-in
// template stays below it, or it would take over the data streams of Elastic Agent.
const elasticPriority = 100

const overwriteAdvice = "set index_template_overwrite = true to install the sink's own all the same"

// installation holds back every write until the template has been seen to.
type installation struct {
	mu   sync.Mutex
	done bool
}

// ensureTemplate comes before the first document, which would create an index with other mappings.
func (s *sink) ensureTemplate(ctx context.Context) error {
	s.installation.mu.Lock()
	defer s.installation.mu.Unlock()
	if s.template == nil || s.installation.done {
		return nil
	}
	switch err := s.installTemplate(ctx); {
	case statusOf(err) == http.StatusForbidden:
		return fmt.Errorf("install the index template %q: give the user the cluster privilege manage_index_templates, "+
			"or have an administrator install a template and remove the sink's index_template keys: %w", s.templateName, err)
	case err != nil:
		return fmt.Errorf("install the index template %q: %w", s.templateName, err)
	}
	s.installation.done = true
	return nil
}

func (s *sink) installTemplate(ctx context.Context) error {
	log := s.env.Log.With("template", s.templateName)
	path := "/_index_template/" + url.PathEscape(s.templateName)
	stored, err := s.storedTemplate(ctx, path)
	if err != nil {
		return err
	}
	wanted := maps.Clone(s.template)
	if s.builtIn() {
		others, err := s.otherTemplates(ctx)
		if err != nil {
			return err
		}
		priority := s.freePriority(others, stored)
		wanted["priority"] = priority
		switch rival := s.strongestRival(others); {
		case rival == nil:
		case rival.Priority > priority:
			log.Warn("another index template has a higher priority for this sink's indexes, and applies to them instead; "+
				"give index a name that it does not match", "other", rival.name, "patterns", rival.Patterns)
		case stored == nil && !rival.ours() && !s.IndexTemplateOverwrite:
			log.Warn("the index template was not installed, since it would take the place of another; "+overwriteAdvice, "other", rival.name)
			return nil
		}
	}

	switch {
	case stored == nil:
	case fingerprint(stored) == fingerprint(wanted):
		return nil
	case !isOurs(stored) && !s.IndexTemplateOverwrite:
		log.Warn("someone else has made or changed the index template, so it stays as it is; " + overwriteAdvice)
		return nil
	}
	body, err := marked(wanted)
	if err != nil {
		return err
	}
	params := url.Values{}
	if stored == nil { // if another has been quicker, this fails, and the next attempt looks at theirs
		params.Set("create", "true")
	}
	if err := s.ask(ctx, http.MethodPut, path, params, body, &struct{}{}); err != nil {
		return err
	}
	log.Info("installed the index template; it applies to indexes that are created from now on", "patterns", wanted["index_patterns"])
	return nil
}

// storedTemplate returns the template at path, or nil.
func (s *sink) storedTemplate(ctx context.Context, path string) (object, error) {
	var answer struct {
		Templates []struct {
			Template json.RawMessage `json:"index_template"`
		} `json:"index_templates"`
	}
	err := s.ask(ctx, http.MethodGet, path, nil, nil, &answer)
	if len(answer.Templates) == 0 {
		return nil, unlessNotFound(err)
	}
	return decodeObject(answer.Templates[0].Template)
}

func unlessNotFound(err error) error {
	if statusOf(err) == http.StatusNotFound {
		return nil
	}
	return err
}

// otherTemplate is an index template with another name than the sink's. Of those that match a new index, only the one
// with the highest priority applies.
type otherTemplate struct {
	name     string
	Patterns []string `json:"index_patterns"`
	Priority int      `json:"priority"`
	Meta     object   `json:"_meta"`
}

func (o *otherTemplate) ours() bool { return o.Meta[markKey] != nil }

func (s *sink) otherTemplates(ctx context.Context) (others []otherTemplate, err error) {
	var current struct {
		Templates []struct {
			Name     string        `json:"name"`
			Template otherTemplate `json:"index_template"`
		} `json:"index_templates"`
	}
	params := url.Values{"filter_path": {"*.name,*.*.index_patterns,*.*.priority,*.*._meta." + markKey}}
	if err := s.ask(ctx, http.MethodGet, "/_index_template", params, nil, &current); unlessNotFound(err) != nil {
		return nil, err
	}
	for _, t := range current.Templates {
		if t.Name != s.templateName {
			t.Template.name = t.Name
			others = append(others, t.Template)
		}
	}

	var legacy map[string]otherTemplate
	params = url.Values{"filter_path": {"*.index_patterns"}}
	if err := s.ask(ctx, http.MethodGet, "/_template", params, nil, &legacy); unlessNotFound(err) != nil {
		return nil, err
	}
	for name, t := range legacy { // they yield to all others
		others = append(others, otherTemplate{name: name, Patterns: t.Patterns, Priority: -1})
	}
	return others, nil
}

// freePriority keeps the priority that a sink has chosen before. Otherwise it finds one that is not in use, since the
// server refuses two templates that overlap and have the same. A longer pattern gets a higher one.
func (s *sink) freePriority(others []otherTemplate, stored object) int {
	if number, ok := stored["priority"].(json.Number); ok && isOurs(stored) {
		priority, err := number.Int64()
		if err == nil && priority < elasticPriority {
			return int(priority)
		}
	}
	for offset := range elasticPriority {
		priority := (len(s.pattern) + offset) % elasticPriority
		if !slices.ContainsFunc(others, func(o otherTemplate) bool { return o.Priority == priority }) {
			return priority
		}
	}
	return min(len(s.pattern), elasticPriority-1)
}

// strongestRival returns the template that would apply to the sink's indexes without its own, or nil. It tries the
// name of a made-up event.
func (s *sink) strongestRival(others []otherTemplate) (rival *otherTemplate) {
	name := s.sampleName()
	matches := func(pattern string) bool {
		matched, _ := regexp.MatchString("^"+strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*")+"$", name) // it is quoted
		return matched
	}
	for i, other := range others {
		if slices.ContainsFunc(other.Patterns, matches) && (rival == nil || other.Priority > rival.Priority) {
			rival = &others[i]
		}
	}
	return rival
}
