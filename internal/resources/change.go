package resources

import (
	"context"
	"maps"
	"slices"

	"reel/internal/manifest"
	"reel/internal/respond"
	"reel/store"
)

// The outcomes of applying a resource.
const (
	Created    = "created"
	Configured = "configured"
	Unchanged  = "unchanged"
)

// Result says what became of one resource.
type Result struct {
	manifest.ID
	Outcome  string   `json:"outcome"`
	Warnings []string `json:"warnings,omitempty"`
}

// Options may all be left zero.
type Options struct {
	// DryRun checks, and stores nothing.
	DryRun bool
	// Allow may refuse a resource, in view of those that there are.
	Allow func(wanted *manifest.Resource, all manifest.Set) error
}

type changeSet = map[string]*manifest.Resource

// Apply creates or replaces all the resources, or none.
func (r *Registry) Apply(ctx context.Context, wanted []*manifest.Resource, options Options) (results []Result, err error) {
	err = r.table.Update(ctx, func(values changeSet) (changes changeSet, err error) {
		if changes, results, err = r.plan(setOf(values), wanted, options.Allow); options.DryRun {
			return nil, err
		}
		return changes, err
	})
	return results, err
}

// SetState starts or stops a camera or a pipeline. Arguments join those that a pipeline has.
func (r *Registry) SetState(ctx context.Context, id manifest.ID, state string, arguments map[string]string) error {
	return r.table.Update(ctx, func(values changeSet) (changeSet, error) {
		all := setOf(values)
		resource, err := find(all, id)
		if err != nil {
			return nil, err
		}
		resource = resource.Clone()
		if resource.Spec.State = state; id.Kind == manifest.KindPipeline {
			merged := map[string]string{}
			maps.Copy(merged, resource.Spec.Arguments)
			maps.Copy(merged, arguments)
			resource.Spec.Arguments = merged
			if err := resource.CheckPipeline(); err != nil {
				return nil, err
			}
		} else if len(arguments) > 0 {
			return nil, resource.Problem("", "only a pipeline takes arguments")
		}
		changes, _, err := r.plan(all, []*manifest.Resource{resource}, nil)
		if err == nil && id.Kind == manifest.KindPipeline && resource.Runs() {
			changes[key(id)] = all[id] // even unchanged, which tells its node to rerun one that has completed
		}
		return changes, err
	})
}

// Delete removes a resource, and never its video. A secret that is in use stays.
func (r *Registry) Delete(ctx context.Context, id manifest.ID) error {
	return r.table.Update(ctx, func(values changeSet) (changeSet, error) {
		all := setOf(values)
		if _, err := find(all, id); err != nil && !r.isUnreadable(id) {
			return nil, err
		}
		if users := Users(all)[id]; len(users) > 0 {
			return nil, respond.Because(store.ErrConflict, "%s is in use by %s (%d in all): change or delete those first", id, users[0], len(users))
		}
		return changeSet{key(id): nil}, nil
	})
}

func (r *Registry) isUnreadable(id manifest.ID) bool {
	return slices.Contains(r.table.Unreadable(), key(id))
}

// plan works out the changes, given the present resources, which it alters.
func (r *Registry) plan(all manifest.Set, wanted []*manifest.Resource, allow func(*manifest.Resource, manifest.Set) error) (changeSet, []Result, error) {
	for _, resource := range wanted {
		if allow != nil {
			if err := allow(resource, all); err != nil {
				return nil, nil, err
			}
		}
	}
	var problems []error
	before, changes, results := maps.Clone(all), changeSet{}, make([]Result, len(wanted))
	for i, resource := range wanted {
		id, former := resource.ID(), all[resource.ID()]
		resource, err := resource.Unmasked(former)
		if id.Scope == r.systemScope {
			err = resource.Problem("metadata.namespace", "scope %s holds Reel's own data: use another", id.Scope)
		}
		if err != nil {
			problems = append(problems, err)
		}
		results[i] = Result{ID: id, Outcome: Created}
		if former != nil {
			results[i].Outcome = Configured
		}
		if all[id] = resource; former != nil && former.Equal(resource) {
			results[i].Outcome = Unchanged
		} else {
			changes[key(id)] = resource
		}
	}
	if problems = slices.Concat(problems, secondWriters(all, wanted), brokenLogins(before, all, wanted), manifest.ExposedSecrets(before, wanted)); len(problems) > 0 {
		return nil, nil, manifest.Join(problems)
	}
	for i := range results {
		for _, warning := range all[results[i].ID].Warnings(all) {
			results[i].Warnings = append(results[i].Warnings, warning.Error())
		}
	}
	return changes, results, nil
}

// brokenLogins refuses a secret that would stop a camera which works now.
func brokenLogins(before, all manifest.Set, wanted []*manifest.Resource) (problems []error) {
	users := Users(all)
	for _, secret := range wanted {
		if secret.Kind != manifest.KindSecret || before[secret.ID()] == nil {
			continue
		}
		for _, id := range users[secret.ID()] {
			if id.Kind != manifest.KindCamera || before[id] == nil {
				continue
			}
			_, formerErr := before[id].Recorders(before)
			if _, err := all[id].Recorders(all); err != nil && formerErr == nil {
				problems = append(problems, secret.Problem("data", "this would stop %v", err))
				break
			}
		}
	}
	return problems
}

// secondWriters blames the newcomer, whose manifest is at hand.
func secondWriters(all manifest.Set, wanted []*manifest.Resource) (problems []error) {
	isWanted := map[manifest.ID]bool{}
	for _, resource := range wanted {
		isWanted[resource.ID()] = true
	}
	writers := map[store.Name]manifest.ID{}
	for id, resource := range all {
		for _, stream := range resource.Streams() {
			if resource.Runs() && !isWanted[id] {
				writers[stream] = id
			}
		}
	}
	for _, resource := range wanted {
		if !resource.Runs() {
			continue
		}
		field := "spec.pravega.stream"
		if resource.Kind == manifest.KindPipeline {
			field = "spec.env"
		}
		for _, stream := range all[resource.ID()].Streams() {
			if writer, taken := writers[stream]; taken {
				first := writer.String()
				if writer.Scope != resource.ID().Scope {
					first = "a pipeline in another scope"
				}
				problems = append(problems, respond.Because(store.ErrConflict, "%v", resource.Problem(field, "%s already writes stream %s: choose another stream, or stop that one", first, stream)))
				break
			}
			writers[stream] = resource.ID()
		}
	}
	return problems
}
