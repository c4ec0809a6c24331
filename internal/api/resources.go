package api

import (
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"reel/internal/access"
	"reel/internal/fleet"
	"reel/internal/manifest"
	"reel/internal/resources"
	"reel/internal/respond"
	"reel/internal/trail"
	"reel/recorder"
	"reel/store"
)

const (
	mostProbes = 4
	probeWait  = 6 * time.Second
)

// Resource is a manifest without its passwords, and how it is doing.
type Resource struct {
	*manifest.Resource
	Status ResourceStatus `json:"status"`
}

// ResourceStatus adds what follows from the manifests.
type ResourceStatus struct {
	fleet.Status
	// UsedBy lists the users of a secret.
	UsedBy []manifest.ID `json:"usedBy,omitempty"`
	// Parameters are the ${NAME}s that a pipeline takes when it is started.
	Parameters []string `json:"parameters,omitempty"`
}

// Start is the body of a request to start a pipeline.
type Start struct {
	Arguments map[string]string `json:"arguments,omitempty"`
}

type kindRoutes struct{ kind manifest.Kind }

func readerOf(kind manifest.Kind) access.Role {
	if kind == manifest.KindCamera {
		return access.Viewer
	}
	return access.Operator
}

func (k kindRoutes) id(r request) manifest.ID {
	return manifest.ID{Kind: k.kind, Scope: r.Param("scope"), Name: r.Param("name")}
}

// describer works out the users of secrets only once, however many resources it describes.
func (r request) describer() func(*manifest.Resource) Resource {
	users := sync.OnceValue(func() map[manifest.ID][]manifest.ID { return resources.Users(r.Registry.All()) })
	return func(resource *manifest.Resource) Resource {
		described := Resource{Resource: resource.Masked(), Status: ResourceStatus{Status: r.Fleet.Status(resource.ID())}}
		switch resource.Kind {
		case manifest.KindSecret:
			described.Status.UsedBy = users()[resource.ID()]
		case manifest.KindPipeline:
			described.Status.Parameters = resource.Parameters()
		}
		return described
	}
}

func (k kindRoutes) list(r request) error {
	scope, roles, describe, found := r.Param("scope"), r.caller.Roles(), r.describer(), []Resource{}
	for _, resource := range r.Registry.List(func(id manifest.ID) bool {
		return id.Kind == k.kind && (scope == "" || id.Scope == scope) && roles.In(id.Scope) >= readerOf(k.kind)
	}) {
		found = append(found, describe(resource))
	}
	return r.reply(found)
}

func (k kindRoutes) get(r request) error {
	resource, err := r.Registry.Get(k.id(r))
	if err != nil {
		return err
	}
	return r.reply(r.describer()(resource))
}

// mayChange guards a pipeline's secrets as it does the pipeline, since they go into its command.
func (r request) mayChange(id manifest.ID, all manifest.Set) error {
	if err := r.caller.Require(id.Scope, access.Operator); err != nil {
		return err
	}
	if r.caller.Require(access.Everywhere, access.Admin) == nil {
		return nil
	}
	affected := []manifest.ID{id}
	for other, resource := range all {
		if id.Kind == manifest.KindSecret && other.Kind == manifest.KindPipeline && slices.Contains(resource.Secrets(), id) {
			affected = append(affected, other)
		}
	}
	for _, other := range affected {
		if other.Kind == manifest.KindPipeline {
			return fmt.Errorf("%w: %s runs a command with access to every scope, so only an admin of the whole appliance may change it or its secrets", respond.ErrForbidden, other)
		}
	}
	return nil
}

// maySend keeps a pipeline's secrets from a scope's operators, as a camera's login goes to whatever host its manifest names.
func (r request) maySend(wanted *manifest.Resource, all manifest.Set) error {
	if r.caller.Require(access.Everywhere, access.Admin) == nil {
		return nil
	}
	for _, secret := range wanted.Secrets() {
		for id, other := range all {
			if id.Kind == manifest.KindPipeline && slices.Contains(other.Secrets(), secret) {
				return fmt.Errorf("%w: %s uses %s, so only an admin of the whole appliance may give it to a camera: use another secret", respond.ErrForbidden, id, secret)
			}
		}
	}
	return nil
}

func (r request) mayStore(wanted *manifest.Resource, all manifest.Set) error {
	if err := r.mayChange(wanted.ID(), all); err != nil {
		return err
	}
	return r.maySend(wanted, all)
}

// manifests reads the body, or each part of a multipart body as a file.
func (r request) manifests(scope string) ([]*manifest.Resource, error) {
	const roomForHeaders = 1 << 20
	limitBody(r.Context, manifest.MaxSize+roomForHeaders)
	var files []manifest.File
	parts, err := r.Request.MultipartReader()
	if err != nil {
		text, err := io.ReadAll(r.Request.Body)
		if err != nil {
			return nil, bodyError(err)
		}
		files = append(files, manifest.File{Name: r.Query("file"), Text: text})
	}
	for parts != nil {
		part, err := parts.NextPart()
		if errors.Is(err, io.EOF) {
			break
		}
		var text []byte
		if err == nil {
			text, err = io.ReadAll(part)
		}
		if err != nil {
			return nil, bodyError(err)
		}
		files = append(files, manifest.File{Name: part.FormName(), Text: text})
	}
	wanted, err := manifest.Parse(files, scope)
	if err == nil && len(wanted) == 0 {
		err = fmt.Errorf("%w request: it holds no manifest", store.ErrInvalid)
	}
	return wanted, err
}

// oneManifest reads a body that must describe one resource of a kind.
func (r request) oneManifest(kind manifest.Kind) (*manifest.Resource, error) {
	wanted, err := r.manifests(r.Param("scope"))
	if err != nil {
		return nil, err
	}
	if name := r.Param("name"); len(wanted) > 1 || wanted[0].Kind != kind || name != "" && wanted[0].Metadata.Name != name {
		return nil, fmt.Errorf("%w request: the body must be one %s, named as in the path", store.ErrInvalid, kind)
	}
	return wanted[0], nil
}

func (r request) store(wanted []*manifest.Resource, allow func(*manifest.Resource, manifest.Set) error) ([]resources.Result, error) {
	dryRun, err := strconv.ParseBool(r.DefaultQuery("dryRun", "false"))
	if err != nil {
		return nil, fmt.Errorf("%w dryRun: use true or false", store.ErrInvalid)
	}
	results, err := r.Registry.Apply(r.Request.Context(), wanted, resources.Options{DryRun: dryRun, Allow: allow})
	if err == nil && !dryRun {
		r.Trail.Record(r.Request.Context(), Entries(results, r.caller.Entry("", "", "", ""))...)
	}
	return results, err
}

// Entries words results for the audit trail, after a pattern that says who acted.
func Entries(results []resources.Result, pattern trail.Entry) (entries []trail.Entry) {
	for _, result := range results {
		if result.Outcome != resources.Unchanged {
			pattern.Action, pattern.Scope, pattern.Target = result.Outcome, result.Scope, targetOf(result.ID)
			entries = append(entries, pattern)
		}
	}
	return entries
}

func targetOf(id manifest.ID) string { return id.Kind.Noun() + " " + id.Name }

func (r request) apply() error {
	wanted, err := r.manifests(r.Query("scope"))
	if err != nil {
		return err
	}
	results, err := r.store(wanted, r.mayStore)
	if err != nil {
		return err
	}
	return r.reply(results)
}

func (k kindRoutes) put(r request) error {
	wanted, err := r.oneManifest(k.kind)
	if err != nil {
		return err
	}
	results, err := r.store([]*manifest.Resource{wanted}, func(_ *manifest.Resource, all manifest.Set) error {
		if err := r.mayStore(wanted, all); err != nil || !r.mustBeNew() || all[wanted.ID()] == nil {
			return err
		}
		return respond.Because(store.ErrConflict, "there is already a %s: choose another name", wanted.ID())
	})
	if err != nil {
		return err
	}
	status := http.StatusOK
	if results[0].Outcome == resources.Created {
		status = http.StatusCreated
	}
	r.JSON(status, results[0])
	return nil
}

func (r request) mustBeNew() bool { return r.GetHeader("If-None-Match") == "*" }

func (k kindRoutes) delete(r request) error {
	id := k.id(r)
	if err := r.mayChange(id, r.Registry.All()); err != nil {
		return err
	}
	if err := r.Registry.Delete(r.Request.Context(), id); err != nil {
		return err
	}
	return r.done("deleted", id.Scope, targetOf(id))
}

func (k kindRoutes) start(r request) error { return r.setState(k.id(r), manifest.Running, "started") }
func (k kindRoutes) stop(r request) error  { return r.setState(k.id(r), manifest.Stopped, "stopped") }

func (r request) setState(id manifest.ID, state, action string) error {
	if err := r.mayChange(id, nil); err != nil {
		return err
	}
	var body Start
	if err := readJSON(r.Context, &body); err != nil {
		return err
	}
	if err := r.Registry.SetState(r.Request.Context(), id, state, body.Arguments); err != nil {
		return err
	}
	return r.done(action, id.Scope, targetOf(id))
}

func (k kindRoutes) logs(r request) error {
	after, err := r.number("after", 0, math.MaxInt64)
	if err != nil {
		return err
	}
	if _, err := r.Registry.Get(k.id(r)); err != nil {
		return err
	}
	lines, err := r.Fleet.Log(r.Request.Context(), k.id(r), after)
	if err != nil {
		return err
	}
	return r.reply(lines)
}

// Probe is what came of trying a camera.
type Probe struct {
	*recorder.ProbeReport
	// Error is why it cannot be recorded, if it cannot.
	Error string `json:"error,omitempty"`
}

// probe tries a camera's manifest without storing it.
func (r request) probe() error {
	camera, err := r.oneManifest(manifest.KindCamera)
	if err != nil {
		return err
	}
	all := r.Registry.All()
	if err := r.maySend(camera, all); err != nil {
		return err
	}
	if camera, err = camera.Unmasked(all[camera.ID()]); err != nil {
		return err
	}
	configs, err := camera.Recorders(all)
	if err != nil {
		return err
	}
	select {
	case r.probes <- struct{}{}:
		defer func() { <-r.probes }()
	default:
		return fmt.Errorf("%w: %d cameras are being tested already", respond.ErrTooManyRequests, mostProbes)
	}
	r.caller.Audit(r.Request.Context(), "tested", r.Param("scope"), targetOf(camera.ID()), configs[0].Camera.String())
	var result Probe
	if result.ProbeReport, err = recorder.Probe(r.Request.Context(), configs[0].Camera, probeWait); err == nil && len(configs) > 1 {
		var small *recorder.ProbeReport
		if small, err = recorder.Probe(r.Request.Context(), configs[1].Camera, probeWait); err != nil {
			err = fmt.Errorf("the main stream works, but not the small one: %w", err)
		}
		result.BitsPerSecond += small.BitsPerSecond
	}
	if err != nil {
		result.Error = err.Error()
	}
	return r.reply(result)
}
