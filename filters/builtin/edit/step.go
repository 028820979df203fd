package edit

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-stream/sluice/filters/builtin/internal/regex"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/expression"
)

// stepKeys is a step as a config writes it: one action, its options, and perhaps a condition.
type stepKeys struct {
	Set         *string  `toml:"set"`
	Rename      *string  `toml:"rename"`
	Copy        *string  `toml:"copy"`
	Remove      []string `toml:"remove"`
	Keep        []string `toml:"keep"`
	Mask        []string `toml:"mask"`
	ReplaceDots []string `toml:"replace_dots"`
	Wrap        *string  `toml:"wrap"`
	Unwrap      *string  `toml:"unwrap"`
	Split       *string  `toml:"split"`
	Drop        bool     `toml:"drop"`
	Fail        *string  `toml:"fail"`

	To        any     `toml:"to"`
	Overwrite *bool   `toml:"overwrite"`
	Pattern   *string `toml:"pattern"`
	With      *string `toml:"with"`
	When      *string `toml:"when"`
}

// step is ready to run.
type step struct {
	number int
	name   string // of its action
	when   *expression.Expression
	act    action
	hides  secrecy
}

type action func(*editor, pipeline.Event) error

// actionKey describes one of the keys that say what a step does.
type actionKey struct {
	name    string
	given   bool
	options []string
	compile func() (action, error)
}

func (k *stepKeys) actions(patterns regex.Compiler) []actionKey {
	return []actionKey{
		{"set", k.Set != nil, []string{"to"}, k.compileSet},
		{"rename", k.Rename != nil, []string{"to", "overwrite"}, k.compileRename},
		{"copy", k.Copy != nil, []string{"to", "overwrite"}, k.compileCopy},
		{"remove", k.Remove != nil, nil, k.compileRemove},
		{"keep", k.Keep != nil, nil, k.compileKeep},
		{"mask", k.Mask != nil, []string{"pattern", "with"}, func() (action, error) { return k.compileMask(patterns) }},
		{"replace_dots", k.ReplaceDots != nil, []string{"with", "overwrite"}, k.compileReplaceDots},
		{"wrap", k.Wrap != nil, nil, k.compileWrap},
		{"unwrap", k.Unwrap != nil, nil, k.compileUnwrap},
		{"split", k.Split != nil, nil, k.compileSplit},
		{"drop", k.Drop, nil, compileDrop},
		{"fail", k.Fail != nil, nil, k.compileFail},
	}
}

func (k *stepKeys) compile(patterns regex.Compiler) (step, error) {
	key, err := onlyAction(k.actions(patterns))
	if err != nil {
		return step{}, err
	}
	if err := k.checkOptions(key); err != nil {
		return step{}, err
	}
	s := step{name: key.name, hides: k.secrecy()}
	s.act, err = key.compile()
	if err != nil {
		return step{}, fmt.Errorf("%s: %w", key.name, err)
	}
	if k.When != nil {
		s.when, err = expression.CompileCondition(*k.When)
	}
	if err != nil {
		return step{}, fmt.Errorf("when: %w", err)
	}
	return s, nil
}

func onlyAction(all []actionKey) (actionKey, error) {
	var names []string
	var given []actionKey
	for _, key := range all {
		names = append(names, key.name)
		if key.given {
			given = append(given, key)
		}
	}
	switch len(given) {
	case 0:
		return actionKey{}, fmt.Errorf("it has no action; give it one of %s", strings.Join(names, ", "))
	case 1:
		return given[0], nil
	}
	return actionKey{}, fmt.Errorf("it has both %s and %s; give each action a step of its own", given[0].name, given[1].name)
}

func (k *stepKeys) checkOptions(key actionKey) error {
	options := []struct {
		name  string
		given bool
	}{{"to", k.To != nil}, {"overwrite", k.Overwrite != nil}, {"pattern", k.Pattern != nil}, {"with", k.With != nil}}
	for _, option := range options {
		if option.given && !slices.Contains(key.options, option.name) {
			allowed := slices.Concat(key.options, []string{"when"})
			return fmt.Errorf("%s does not take the key %q; it takes only %s", key.name, option.name, strings.Join(allowed, ", "))
		}
	}
	return nil
}

func (k *stepKeys) overwrites() bool { return k.Overwrite != nil && *k.Overwrite }

func compileDrop() (action, error) {
	return func(_ *editor, e pipeline.Event) error {
		e.Drop()
		return errGone
	}, nil
}

func (k *stepKeys) compileFail() (action, error) {
	if *k.Fail == "" || *k.Fail == "true" || *k.Fail == "false" {
		return nil, errors.New(`give the reason, as in fail = "the order has no id"`)
	}
	reason := errors.New(*k.Fail)
	return func(*editor, pipeline.Event) error { return reason }, nil
}
