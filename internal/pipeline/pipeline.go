// Package pipeline keeps one command running: it restarts it with back-off,
// probes it, and passes on what it prints.
package pipeline

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"reel/internal/wait"
)

// State is a pipeline's condition in one word.
type State string

// Running and Completed are healthy.
const (
	Starting  State = "starting"
	Running   State = "running"
	Failed    State = "failed"
	Completed State = "completed"
)

const (
	firstPause, longestPause = 500 * time.Millisecond, time.Minute
	// A command counts as running once it has lasted this long, so one that keeps dying stays failed.
	settleTime = 2 * time.Second
	// A run this long resets the back-off.
	steadyTime = time.Minute
)

// Config needs Command, Output and Logger.
type Config struct {
	Command []string
	// Env is the whole environment.
	Env map[string]string
	// Probe is nil for none.
	Probe *Probe
	// Once leaves the command alone after it has succeeded.
	Once bool
	// Output is given each line that the command prints.
	Output func(line string)
	// Mask takes passwords out of a line.
	Mask   func(line string) string
	Logger *slog.Logger
}

// Status is a pipeline's health at one moment.
type Status struct {
	State    State     `json:"-"`
	Reason   string    `json:"-"`
	Since    time.Time `json:"-"`
	PID      int       `json:"pid,omitempty"`
	Restarts int64     `json:"restarts"`
}

// Pipeline is safe for concurrent use.
type Pipeline struct {
	config Config

	mutex  sync.Mutex
	status Status
}

// New prepares a pipeline. It does nothing until Run.
func New(config Config) *Pipeline {
	return &Pipeline{config: config, status: Status{State: Starting, Since: time.Now()}}
}

// Status says how the pipeline is doing.
func (p *Pipeline) Status() Status {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.status
}

func (p *Pipeline) update(change func(*Status)) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	former := p.status.State
	if change(&p.status); p.status.State != former {
		p.status.Since = time.Now()
	}
}

// Run keeps the command running until ctx ends, and returns when no process of it is left.
func (p *Pipeline) Run(ctx context.Context) {
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		started := time.Now()
		err := p.runOnce(ctx)
		switch {
		case ctx.Err() != nil:
			p.config.Logger.Info("stopped")
			return
		case err == nil && p.config.Once:
			p.config.Logger.Info("completed")
			p.update(func(s *Status) { s.State, s.Reason, s.PID = Completed, "", 0 })
			return
		case err == nil:
			err = errors.New("the command ended without an error (for one that should run once, set restartPolicy: OnFailure)")
		}
		if time.Since(started) > steadyTime {
			pause = firstPause
		}
		p.config.Logger.Warn(err.Error(), "restartIn", pause)
		p.update(func(s *Status) { s.State, s.Reason, s.PID = Failed, err.Error(), 0 })
		if !wait.For(ctx, pause) {
			return
		}
		p.update(func(s *Status) { s.Restarts++ })
	}
}
