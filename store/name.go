package store

import (
	"fmt"
	"regexp"
	"strings"
)

// MaxNameLength bounds a scope's name and a stream's name.
const MaxNameLength = 255

// Pravega's rule, less a leading dot, which the embedded store keeps for itself.
var namePattern = regexp.MustCompile(`^[A-Za-z0-9-][A-Za-z0-9.-]*$`)

// Name identifies a stream or a table.
type Name struct {
	Scope  string
	Stream string
}

// ParseName reads "scope/stream".
func ParseName(text string) (Name, error) {
	scope, stream, found := strings.Cut(text, "/")
	if !found {
		return Name{}, fmt.Errorf("%w name %q: write it as scope/stream", ErrInvalid, text)
	}
	name := Name{Scope: scope, Stream: stream}
	return name, name.Validate()
}

func (n Name) String() string { return n.Scope + "/" + n.Stream }

// Validate checks both parts of the name.
func (n Name) Validate() error {
	if err := ValidateScope(n.Scope); err != nil {
		return err
	}
	return validatePart("stream", n.Stream)
}

// ValidateScope checks a scope's name.
func ValidateScope(scope string) error { return validatePart("scope", scope) }

func validatePart(kind, name string) error {
	if len(name) > MaxNameLength || !namePattern.MatchString(name) {
		return fmt.Errorf("%w %s name %.300q: use 1 to %d ASCII letters, digits, hyphens and dots, with no dot first",
			ErrInvalid, kind, name, MaxNameLength)
	}
	return nil
}
