package reduce

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/sluice-stream/sluice/filters/builtin/internal/keyed"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/expression"
	"github.com/sluice-stream/sluice/pipeline/state"
)

const maxColumns = 256

// fieldKeys is an item of "fields": a place in the row, one operation, and perhaps a condition.
type fieldKeys struct {
	Set       string  `toml:"set,required"`
	Count     bool    `toml:"count"`
	Sum       string  `toml:"sum"`
	Mean      string  `toml:"mean"`
	Min       string  `toml:"min"`
	Max       string  `toml:"max"`
	First     string  `toml:"first"`
	Last      string  `toml:"last"`
	Collect   string  `toml:"collect"`
	Unique    string  `toml:"unique"`
	Concat    string  `toml:"concat"`
	Merge     string  `toml:"merge"`
	Separator *string `toml:"separator"`
	When      string  `toml:"when"`
}

// compile makes the layout and the reader.
func (r *reducer) compile() (err error) {
	if r.Window == nil && r.Gap == nil && r.Timeout == nil {
		return errors.New(`a group might stay open for ever; set window, gap or timeout, as in timeout = "5m"`)
	}
	if len(r.GroupBy)+len(r.Fields) > maxColumns {
		return fmt.Errorf("group_by and fields may have %d items together; merge whole objects instead", maxColumns)
	}
	r.layout = &layout{Window: millis(r.Window), Gap: millis(r.Gap), Timeout: millis(r.Timeout)}
	if r.MaxEvents != nil {
		r.layout.MaxEvents = *r.MaxEvents
	}
	r.layout.HasConditions = r.StartsWhen != "" || r.EndsWhen != ""
	r.reader = reader{}
	if r.reader.startsWhen, err = compileCondition(r.StartsWhen); err != nil {
		return pipeline.KeyErrorf("starts_when", "%w", err)
	}
	if r.reader.endsWhen, err = compileCondition(r.EndsWhen); err != nil {
		return pipeline.KeyErrorf("ends_when", "%w", err)
	}
	for _, text := range r.GroupBy {
		if err := r.compileGroupBy(text); err != nil {
			return pipeline.KeyErrorf("group_by", "%w", err)
		}
	}
	for i, keys := range r.Fields {
		if err := r.compileField(keys); err != nil {
			return pipeline.KeyErrorf("fields", "field %d: %w", i+1, err)
		}
	}
	meaning, err := json.Marshal([]any{r.layout, r.StartsWhen, r.EndsWhen, r.Fields})
	r.layout.prefix = state.LinkedPrefix + keyed.Prefix(formatTag, string(meaning))
	return err
}

func millis(d *time.Duration) int64 {
	if d == nil {
		return 0
	}
	return d.Milliseconds()
}

// compileCondition returns nil for a key that is left out.
func compileCondition(source string) (*expression.Expression, error) {
	if source == "" {
		return nil, nil
	}
	return expression.CompileCondition(source)
}

func (r *reducer) compileGroupBy(text string) error {
	place, err := expression.ParsePlace(text)
	if err != nil {
		return err
	}
	if place.IsBody() {
		return errors.New(`name a field or a header, such as "body.app"`)
	}
	r.reader.groupBy = append(r.reader.groupBy, place)
	return r.addColumn(place, column{Operation: first})
}

func (r *reducer) compileField(keys fieldKeys) error {
	op, source, err := keys.operation()
	if err != nil {
		return err
	}
	place, err := expression.ParsePlace(keys.Set)
	if err != nil {
		return fmt.Errorf("set: %w", err)
	}
	if place.IsBody() && op != first && op != last && op != merge {
		return fmt.Errorf(`only first, last and merge can set the whole body; name a field, such as "body.%s"`, op)
	}
	c := column{Operation: op, Separator: "\n"}
	if keys.Separator != nil && op != concat {
		return errors.New("only concat takes a separator; remove it")
	} else if keys.Separator != nil {
		c.Separator = *keys.Separator
	}

	in := input{operation: op, needsObject: op == merge || place.IsBody()}
	if in.value, err = expression.Compile(source); err != nil {
		return fmt.Errorf("%s: %w", op, err)
	}
	if in.when, err = compileCondition(keys.When); err != nil {
		return fmt.Errorf("when: %w", err)
	}
	r.reader.inputs = append(r.reader.inputs, in)
	return r.addColumn(place, c)
}

// operation returns the one that is given, and its expression.
func (k fieldKeys) operation() (op operation, source string, err error) {
	sources := map[operation]string{
		sum: k.Sum, mean: k.Mean, minimum: k.Min, maximum: k.Max, first: k.First, last: k.Last,
		collect: k.Collect, unique: k.Unique, concat: k.Concat, merge: k.Merge,
	}
	if k.Count {
		sources[count] = "1"
	}
	given := slices.DeleteFunc(slices.Clone(operations), func(op operation) bool { return sources[op] == "" })
	switch len(given) {
	case 0:
		return "", "", fmt.Errorf("it has no operation; give it one of %v", operations)
	case 1:
		return given[0], sources[given[0]], nil
	}
	return "", "", fmt.Errorf("it has both %s and %s; give each a field of its own", given[0], given[1])
}

// addColumn refuses a place that would overwrite another. The whole body is only what the fields are set in.
func (r *reducer) addColumn(place expression.Place, c column) error {
	c.Header = place.Header
	c.Path = place.Path.Names()
	if len(c.Path) > 0 && c.Path[0] == summaryField {
		return fmt.Errorf("body.%s describes the row itself; choose another name", summaryField)
	}
	if slices.ContainsFunc(r.layout.Columns, c.overlaps) {
		return fmt.Errorf("%s overlaps a place that group_by or an earlier field sets; choose another name", place)
	}
	r.layout.Columns = append(r.layout.Columns, c)
	return nil
}
