// Package access says who a caller is and what they may do. docs/access.md is its manual.
package access

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"reel/store"
)

// Role is what someone may do in a scope. Each includes the one before.
type Role int

// The roles.
const (
	None Role = iota
	Viewer
	Operator
	Admin
)

// Everywhere, in place of a scope, stands for the whole appliance.
const Everywhere = "*"

var roleNames = []string{"none", "viewer", "operator", "admin"}

func (r Role) String() string { return roleNames[r] }

// MarshalText gives the role's name.
func (r Role) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// UnmarshalText reads it.
func (r *Role) UnmarshalText(text []byte) error {
	found := slices.Index(roleNames, strings.ToLower(string(text)))
	if found <= 0 {
		return fmt.Errorf("%w role %.40q: use viewer, operator or admin", store.ErrInvalid, text)
	}
	*r = Role(found)
	return nil
}

// Roles maps a scope, or Everywhere, to a role.
type Roles map[string]Role

// In is the role in one scope.
func (r Roles) In(scope string) Role { return max(r[scope], r[Everywhere]) }

// Highest is the best role in any scope.
func (r Roles) Highest() (highest Role) {
	for _, role := range r {
		highest = max(highest, role)
	}
	return highest
}

// Administer reports whether the holder is an admin of every scope in which others has a role.
func (r Roles) Administer(others Roles) bool {
	for scope := range others {
		if r.In(scope) < Admin {
			return false
		}
	}
	return true
}

func (r Roles) String() string {
	var pairs []string
	for _, scope := range slices.Sorted(maps.Keys(r)) {
		pairs = append(pairs, scope+"="+r[scope].String())
	}
	return strings.Join(pairs, ",")
}

func (r Roles) validate() error {
	if len(r) == 0 {
		return fmt.Errorf("%w roles: give at least one, such as viewer in one scope", store.ErrInvalid)
	}
	for scope, role := range r {
		if err := store.ValidateScope(scope); err != nil && scope != Everywhere {
			return err
		}
		if role == None {
			return fmt.Errorf("%w roles: scope %s has none", store.ErrInvalid, scope)
		}
	}
	return nil
}
