// Package fleet keeps what runs in line with the resources. It touches a camera
// or a pipeline only when something that it depends on has changed.
package fleet

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"reel/internal/election"
	"reel/internal/logbook"
	"reel/internal/manifest"
	"reel/recorder"
	"reel/retention"
	"reel/store"
)

// Config is what all cameras and pipelines share.
type Config struct {
	Store  store.Store
	Budget *recorder.Budget
	// Room is recorder.Config's.
	Room func() error
	// PipelineEnv is what every pipeline finds in its environment.
	PipelineEnv map[string]string
	Logger      *slog.Logger
}

// Fleet is safe for concurrent use.
type Fleet struct {
	config  Config
	running sync.WaitGroup

	mutex   sync.Mutex
	all     manifest.Set
	role    election.Role
	members map[manifest.ID]*member
	// ending has the runs that were told to stop and have yet to, deleted resources' too.
	ending map[manifest.ID]*run
	closed bool
	// confirmed is false while the resources may be an outdated copy.
	confirmed bool
	// lost is what went wrong in flushing, after Close.
	lost []error
}

// member is a camera or a pipeline, whether or not it runs.
type member struct {
	resource *manifest.Resource
	log      logbook.Book
	// run is nil while it does not run, and idle says why.
	run  *run
	idle Status
}

// run is a member's work under one configuration.
type run struct {
	work
	// inputs is all that the work was made from, and cannot adopt a change to.
	inputs string
	stop   context.CancelFunc
	done   chan struct{}
}

// work is the part that cameras and pipelines do differently.
type work interface {
	run(ctx context.Context) error
	adopt(policy retention.Policy)
	status() Status
}

// New runs nothing until it has both resources and a role.
func New(config Config) *Fleet {
	return &Fleet{config: config, role: election.Starting, members: map[manifest.ID]*member{}, ending: map[manifest.ID]*run{}}
}

// SetResources does not wait for anything to start or stop.
func (f *Fleet) SetResources(all manifest.Set) { f.reconcile(func() { f.all = all }) }

// SetRole does not wait either.
func (f *Fleet) SetRole(role election.Role) { f.reconcile(func() { f.role = role }) }

// Confirm says that the resources have been read from the store. Until then, retention removes nothing.
func (f *Fleet) Confirm() { f.reconcile(func() { f.confirmed = true }) }

// Role is the one last set.
func (f *Fleet) Role() election.Role {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return f.role
}

// Close stops everything, and waits until what was buffered is stored. It reports what could not be.
func (f *Fleet) Close() error {
	f.reconcile(func() { f.closed = true })
	f.running.Wait()
	return errors.Join(f.lost...)
}

func (f *Fleet) reconcile(change func()) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	change()
	for id, m := range f.members {
		if f.all[id] == nil {
			f.halt(m)
			delete(f.members, id)
		}
	}
	for id, resource := range f.all {
		if id.Kind == manifest.KindSecret {
			continue
		}
		if f.members[id] == nil {
			f.members[id] = &member{}
		}
		f.members[id].resource = resource
		f.align(f.members[id])
	}
}

func (f *Fleet) align(m *member) {
	if state, reason := f.hindrance(m.resource); state != "" {
		f.rest(m, state, reason)
		return
	}
	inputs := inputsOf(m.resource, f.all)
	if m.run != nil && m.run.inputs == inputs {
		m.run.adopt(f.policyOf(m.resource))
		return
	}
	id := m.resource.ID()
	level, _ := m.resource.LogLevel() // it was checked when applied
	logger := m.log.Logger(level, f.config.Logger.With(id.Kind.Noun(), id.Scope+"/"+id.Name))
	prepare := f.newCamera
	if id.Kind == manifest.KindPipeline {
		prepare = f.newPipeline
	}
	next, err := prepare(m, logger)
	if err != nil {
		reason := err.Error()
		if problem, isProblem := errors.AsType[*manifest.Problem](err); isProblem {
			reason = problem.Message
		}
		if reason != m.idle.Reason {
			logger.Warn(reason, "state", ConfigError)
		}
		f.rest(m, ConfigError, reason)
		return
	}
	f.halt(m)
	f.launch(m, next, inputs)
}

// hindrance says why a resource must not run here and now, if it must not.
func (f *Fleet) hindrance(resource *manifest.Resource) (state, reason string) {
	switch {
	case f.closed || !resource.Runs():
		return Stopped, ""
	case f.role == election.Standby:
		return Standby, "another server on this store is running it"
	case f.role == election.Starting:
		return Waiting, "the server is starting"
	case f.role == election.Unconfirmed && resource.Kind == manifest.KindPipeline:
		return Waiting, "the store has yet to confirm that no other server runs it"
	}
	return "", ""
}

func (f *Fleet) rest(m *member, state, reason string) {
	if f.halt(m); m.idle.State != state {
		m.idle.Since = time.Now()
	}
	m.idle.State, m.idle.Reason = state, reason
}

func (f *Fleet) halt(m *member) {
	if m.run != nil {
		m.run.stop()
		f.ending[m.resource.ID()], m.run = m.run, nil
	}
}

// launch lets the run before end first, as two would fight over the stream and the camera's connections.
func (f *Fleet) launch(m *member, next work, inputs string) {
	ctx, stop := context.WithCancel(context.Background())
	id := m.resource.ID()
	r, before := &run{work: next, inputs: inputs, stop: stop, done: make(chan struct{})}, f.ending[id]
	m.run, m.idle = r, Status{}
	f.running.Go(func() {
		defer close(r.done)
		if before != nil {
			<-before.done
		}
		var err error
		if ctx.Err() == nil {
			err = r.run(ctx)
		}
		<-ctx.Done()
		f.mutex.Lock()
		defer f.mutex.Unlock()
		if f.ending[id] == r {
			delete(f.ending, id)
		}
		if err != nil && f.closed {
			f.lost = append(f.lost, err)
		}
	})
}
