// Package retention removes the oldest video of recordings. Every cut is made at
// a key frame, in the index before the data, and leaves the newest key frame and
// the last record. docs/retention.md says what holds, and why.
package retention

import (
	"fmt"
	"math"
	"strings"
	"time"

	"reel/store"
)

// The policy types, as the sink, the manifests and the recorder's variables name them.
const (
	TypeNone         = "none"
	TypeDays         = "days"
	TypeBytes        = "bytes"
	TypeDaysAndBytes = "daysAndBytes"
)

const day = 24 * time.Hour

// Policy limits a recording. A zero field sets no limit, so the zero Policy keeps everything.
type Policy struct {
	// MaxAge is how long video is kept at least.
	MaxAge time.Duration
	// MaxBytes is how large the data stream may be at most.
	MaxBytes int64
}

// NewPolicy checks a type and its numbers. An empty type is none, a number of
// zero or less is unset, and a number that the type does not use is ignored.
func NewPolicy(policyType string, days float64, bytes int64) (Policy, error) {
	is := func(name string) bool { return strings.EqualFold(policyType, name) }
	byAge, bySize := is(TypeDays) || is(TypeDaysAndBytes), is(TypeBytes) || is(TypeDaysAndBytes)
	var policy Policy
	switch {
	case policyType == "" || is(TypeNone):
		return policy, nil
	case !byAge && !bySize:
		return policy, fmt.Errorf("%w retention type %.40q: use %s, %s, %s or %s",
			store.ErrInvalid, policyType, TypeNone, TypeDays, TypeBytes, TypeDaysAndBytes)
	case byAge && (days <= 0 || math.IsNaN(days)):
		return policy, fmt.Errorf("%w retention policy: type %s needs a number of days above 0", store.ErrInvalid, policyType)
	case bySize && bytes <= 0:
		return policy, fmt.Errorf("%w retention policy: type %s needs a number of bytes above 0", store.ErrInvalid, policyType)
	}
	if byAge {
		const longestDays = 100_000 // within what a Duration holds
		policy.MaxAge = max(1, time.Duration(min(days, longestDays)*float64(day)))
	}
	if bySize {
		policy.MaxBytes = bytes
	}
	return policy, nil
}

// None reports whether the policy keeps everything.
func (p Policy) None() bool { return p == Policy{} }

func (p Policy) String() string {
	var limits []string
	if p.MaxAge > 0 {
		limits = append(limits, fmt.Sprintf("%.6g days", float64(p.MaxAge)/float64(day)))
	}
	if p.MaxBytes > 0 {
		limits = append(limits, fmt.Sprintf("%d bytes", p.MaxBytes))
	}
	if limits == nil {
		return TypeNone
	}
	return strings.Join(limits, " and ")
}
