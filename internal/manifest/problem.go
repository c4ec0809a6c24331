package manifest

import (
	"errors"
	"fmt"
	"strings"

	"reel/store"
)

// mostProblems keeps a mistake that is repeated in every document from burying the rest.
const mostProblems = 20

// origin is where a document came from.
type origin struct {
	file string
	// lines has the line of each field, and that of the document under "".
	lines map[string]int
	// kubernetes is set for an object that Kubernetes holds.
	kubernetes bool
}

// Problem is a mistake in a manifest. It never quotes a value that may be a password.
type Problem struct {
	File     string
	Line     int
	Resource string
	Field    string
	Message  string
}

func (p *Problem) Error() string {
	place := p.File
	if p.File != "" && p.Line > 0 {
		place = fmt.Sprintf("%s:%d", p.File, p.Line)
	}
	var text strings.Builder
	for _, part := range []string{place, p.Resource, p.Field} {
		if part != "" {
			text.WriteString(part + ": ")
		}
	}
	return text.String() + p.Message
}

func (p *Problem) Unwrap() error { return store.ErrInvalid }

// Problem describes a mistake in a field, such as spec.camera.port.
func (r *Resource) Problem(field, format string, arguments ...any) error {
	problem := &Problem{Field: field, Message: fmt.Sprintf(format, arguments...)}
	if r.Kind.Noun() != "" && store.ValidateScope(r.Metadata.Name) == nil {
		problem.Resource = fmt.Sprintf("%s %.80s", r.Kind.Noun(), r.Metadata.Name)
	}
	if r.origin != nil {
		problem.File = r.origin.file
		// A field that is missing is reported at the one that should hold it.
		for problem.Line = r.origin.lines[field]; problem.Line == 0 && field != ""; problem.Line = r.origin.lines[field] {
			field = field[:max(0, strings.LastIndexAny(field, ".["))]
		}
	}
	return problem
}

// Join is errors.Join for a list that may be long.
func Join(problems []error) error {
	if more := len(problems) - mostProblems; more > 0 {
		problems = append(problems[:mostProblems:mostProblems], fmt.Errorf("and %d more", more))
	}
	return errors.Join(problems...)
}
