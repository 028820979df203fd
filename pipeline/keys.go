package pipeline

import "fmt"

// KeyError is a mistake in a component's configuration. The agent adds the file, the line and the component.
type KeyError struct {
	// Key is relative to the component's table, such as "tls.ca_file".
	Key string
	Err error
}

// KeyErrorf returns a [KeyError]. The message should name the cause and the fix.
func KeyErrorf(key, format string, args ...any) error {
	return &KeyError{key, fmt.Errorf(format, args...)}
}

func (e *KeyError) Error() string { return fmt.Sprintf("key %q: %v", e.Key, e.Err) }
func (e *KeyError) Unwrap() error { return e.Err }

// Bytes is a size that a config writes with a unit, such as "64MiB".
type Bytes int64

// Path is a file name or pattern. The agent makes it absolute, counting from the config file's directory.
type Path string

// Secret is a password or key. A config gives it as a string, usually "${VAR}", or as { file = "path" }.
// It never prints; convert it to a string to use it.
type Secret string

func (Secret) String() string { return "(secret)" }

// GoString hides the secret from %#v.
func (s Secret) GoString() string { return s.String() }

// MarshalText hides the secret from encoders and loggers.
func (s Secret) MarshalText() ([]byte, error) { return []byte(s.String()), nil }
