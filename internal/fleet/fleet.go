// Package fleet keeps what runs on a node in line with the resources and the node's orders.
// It touches a camera or a pipeline only when something that it depends on has changed.
package fleet

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"reel/internal/cluster"
	"reel/internal/logbook"
	"reel/internal/manifest"
	"reel/internal/pipeline"
	"reel/recorder"
	"reel/retention"
	"reel/store"
)

// Config is what all cameras and pipelines share.
type Config struct {
	Node   *cluster.Node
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
	// reports has a *reportCache for each other node.
	reports sync.Map

	mutex   sync.Mutex
	all     manifest.Set
	orders  cluster.Orders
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

func (m *member) completed() bool {
	return m.run != nil && m.run.status().State == string(pipeline.Completed)
}

// run is a member's work under one configuration.
type run struct {
	work
	// inputs is all that the work was made from, and cannot adopt a change to.
	inputs string
	stop   context.CancelCauseFunc
	done   chan struct{}
}

// work is the part that cameras and pipelines do differently.
type work interface {
	run(ctx context.Context) error
	adopt(policy retention.Policy)
	status() Status
	// proceed lets work that was only prepared take effect.
	proceed()
	// ready reports that nothing is gained by preparing any longer.
	ready() bool
}

// errHandOver stops a run that another node is about to continue.
var errHandOver = errors.New("it is being handed over")

// New runs nothing until it has both resources and orders.
func New(config Config) *Fleet {
	return &Fleet{config: config, members: map[manifest.ID]*member{}, ending: map[manifest.ID]*run{}}
}

// Node is the one that the fleet runs on.
func (f *Fleet) Node() *cluster.Node { return f.config.Node }

// SetResources does not wait for anything to start or stop.
func (f *Fleet) SetResources(all manifest.Set) {
	f.reconcile(func() {
		f.all = all
		f.config.Node.SetResources(all, f.confirmed)
	})
}

// Confirm says that the resources have been read from the store. Until then, retention removes nothing.
func (f *Fleet) Confirm() {
	f.reconcile(func() {
		f.confirmed = true
		f.config.Node.SetResources(f.all, true)
	})
}

// Follow implements cluster.Work.
func (f *Fleet) Follow(orders cluster.Orders) { f.reconcile(func() { f.orders = orders }) }

// Ready implements cluster.Work.
func (f *Fleet) Ready(id manifest.ID) bool {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	m := f.members[id]
	return m != nil && (m.run == nil || m.run.ready())
}

// Idle implements cluster.Work.
func (f *Fleet) Idle(id manifest.ID) bool {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return f.ending[id] == nil && (f.members[id] == nil || f.members[id].run == nil)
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
			f.halt(m, nil)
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
		m := f.members[id]
		// Starting a pipeline stores it again, unchanged.
		if m.resource != resource && m.completed() && m.resource.Equal(resource) {
			f.halt(m, nil)
		}
		m.resource = resource
		f.align(m)
	}
}

func (f *Fleet) align(m *member) {
	id := m.resource.ID()
	duty := f.orders.Duties[id]
	if m.run != nil && (duty == cluster.Run || duty == cluster.Yield) {
		m.run.proceed()
	}
	switch {
	case f.closed || !m.resource.Runs():
		f.rest(m, nil, Stopped, "")
		return
	case duty == cluster.Yield:
		f.rest(m, errHandOver, Moving, movingReason)
		return
	case duty == cluster.Doubt && m.completed(): // to forget that would run it again
		return
	case duty == cluster.Doubt:
		f.rest(m, pipeline.ErrUrgent, Waiting, "the store has yet to confirm that no other server runs it")
		return
	case duty == cluster.None:
		f.rest(m, pipeline.ErrUrgent, Waiting, "")
		return
	}
	inputs := inputsOf(m.resource, f.all)
	if m.run != nil && m.run.inputs == inputs {
		m.run.adopt(f.policyOf(m.resource))
		return
	}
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
		f.rest(m, nil, ConfigError, reason)
		return
	}
	if f.halt(m, nil); duty == cluster.Run {
		next.proceed()
	}
	f.launch(m, next, inputs)
}

func (f *Fleet) rest(m *member, cause error, state, reason string) {
	if f.halt(m, cause); m.idle.State != state {
		m.idle.Since = time.Now()
	}
	m.idle.State, m.idle.Reason = state, reason
}

func (f *Fleet) halt(m *member, cause error) {
	if m.run != nil {
		m.run.stop(cause)
		f.ending[m.resource.ID()], m.run = m.run, nil
	}
}

// launch lets the run before end first, as two would fight over the stream and the camera's connections.
func (f *Fleet) launch(m *member, next work, inputs string) {
	ctx, stop := context.WithCancelCause(context.Background())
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
