// Package resources keeps the cameras, secrets and pipelines, and the rules that hold among them.
package resources

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"reel/internal/manifest"
	"reel/internal/vault"
	"reel/store"
)

// Registry is safe for concurrent use.
type Registry struct {
	table       *vault.Table[manifest.Resource]
	systemScope string
	onChange    func(manifest.Set)

	mutex sync.Mutex
	all   manifest.Set
	// assumed are in force, though the store has yet to take them.
	assumed []*manifest.Resource
}

// Open starts from the local copy. onChange is given the whole set now, and after each change.
func Open(place vault.Place, onChange func(manifest.Set)) *Registry {
	r := &Registry{systemScope: place.Scope, onChange: onChange}
	r.table = vault.Open[manifest.Resource](place, "resources", r.rebuild)
	r.rebuild()
	return r
}

func key(id manifest.ID) string { return id.Kind.Noun() + "/" + id.Scope + "/" + id.Name }

func setOf(values map[string]*manifest.Resource) manifest.Set {
	all := make(manifest.Set, len(values))
	for _, resource := range values {
		all[resource.ID()] = resource
	}
	return all
}

func (r *Registry) rebuild() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.all = setOf(r.table.Values())
	for _, resource := range r.assumed {
		r.all[resource.ID()] = resource
	}
	r.onChange(r.all)
}

// All is every resource. Nobody may change it.
func (r *Registry) All() manifest.Set {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.all
}

// Get fails with store.ErrNotFound.
func (r *Registry) Get(id manifest.ID) (*manifest.Resource, error) { return find(r.All(), id) }

func find(all manifest.Set, id manifest.ID) (*manifest.Resource, error) {
	if resource := all[id]; resource != nil {
		return resource, nil
	}
	return nil, fmt.Errorf("%s: %w", id, store.ErrNotFound)
}

// List returns the resources that match, by scope and name.
func (r *Registry) List(match func(manifest.ID) bool) (found []*manifest.Resource) {
	all := r.All()
	for _, id := range sortedIDs(all) {
		if match(id) {
			found = append(found, all[id])
		}
	}
	return found
}

func sortedIDs(all manifest.Set) []manifest.ID {
	return slices.SortedFunc(maps.Keys(all), func(a, b manifest.ID) int {
		return slices.Compare([]string{a.Scope, a.Name, string(a.Kind)}, []string{b.Scope, b.Name, string(b.Kind)})
	})
}

// Users lists, for each secret, the resources that use it.
func Users(all manifest.Set) map[manifest.ID][]manifest.ID {
	users := map[manifest.ID][]manifest.ID{}
	for id, resource := range all {
		for _, secret := range resource.Secrets() {
			users[secret] = append(users[secret], id)
		}
	}
	for secret, ids := range users {
		slices.SortFunc(ids, func(a, b manifest.ID) int { return strings.Compare(a.String(), b.String()) })
		users[secret] = slices.Compact(ids)
	}
	return users
}

// Refresh picks up what other servers have changed.
func (r *Registry) Refresh(ctx context.Context) error { return r.table.Refresh(ctx) }

// Unreadable lists the resources that were stored under another key.
func (r *Registry) Unreadable() []string { return r.table.Unreadable() }

// Assume puts resources in force without the store, until it is called again. It checks them as Apply does.
func (r *Registry) Assume(wanted []*manifest.Resource) error {
	changes, _, err := r.plan(setOf(r.table.Values()), wanted, nil)
	if err != nil {
		return err
	}
	r.mutex.Lock()
	r.assumed = slices.Collect(maps.Values(changes))
	r.mutex.Unlock()
	r.rebuild()
	return nil
}
