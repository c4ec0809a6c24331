// Package election picks, of the servers that share a store, the one that runs
// the cameras and pipelines. It is whichever owns a stream kept for the purpose.
package election

import (
	"context"
	"errors"
	"time"

	"reel/store"
)

// Role is what a server may do.
type Role string

const (
	// Starting runs nothing.
	Starting Role = "starting"
	// Active runs everything.
	Active Role = "active"
	// Standby runs nothing, as another server is active.
	Standby Role = "standby"
	// Unconfirmed runs cameras, whose streams admit only one writer anyway, but no pipelines.
	Unconfirmed Role = "unconfirmed"
)

const (
	retryInterval = 500 * time.Millisecond
	// A living rival shows itself sooner than this, and any longer wait would cost footage.
	firstAnswer  = 1500 * time.Millisecond
	beatInterval = 2 * time.Second
	// A server that is cut off for this long stops its pipelines, so its successor holds back its own for as long.
	doubtLimit = 10 * time.Second
)

type candidate struct {
	store    store.Store
	lock     store.Name
	role     Role
	onChange func(Role)
}

// Run tells onChange of each new role until ctx ends. Only then does it give way to another server.
func Run(ctx context.Context, st store.Store, scope string, onChange func(Role)) {
	c := &candidate{store: st, lock: store.Name{Scope: scope, Stream: "active-server"}, role: Starting, onChange: onChange}
	for ctx.Err() == nil {
		var lock store.Writer
		err := c.within(firstAnswer, c.doubt, func() (err error) {
			lock, err = c.acquire(ctx)
			return err
		})
		switch {
		case err == nil:
			c.hold(ctx, lock)
			closing, cancel := context.WithTimeout(context.WithoutCancel(ctx), beatInterval)
			_ = lock.Close(closing) // ownership ends either way
			cancel()
		case errors.Is(err, store.ErrOwned):
			c.become(Standby)
		case ctx.Err() == nil:
			c.doubt()
		}
		sleep(ctx, retryInterval)
	}
}

func (c *candidate) become(role Role) {
	if role != c.role {
		c.role = role
		c.onChange(role)
	}
}

// doubt leaves a standby as it is: the active server is more likely to be buffering than dead.
func (c *candidate) doubt() {
	if c.role != Standby {
		c.become(Unconfirmed)
	}
}

// within waits for work, and calls late if that takes longer than limit.
func (c *candidate) within(limit time.Duration, late func(), work func() error) error {
	done := make(chan error, 1)
	go func() { done <- work() }()
	select {
	case err := <-done:
		return err
	case <-time.After(limit):
		late()
		return <-done
	}
}

func (c *candidate) acquire(ctx context.Context) (store.Writer, error) {
	lock, err := c.store.OpenWriter(ctx, c.lock)
	if !errors.Is(err, store.ErrNotFound) {
		return lock, err
	}
	// An account that may not create scopes can still use one that exists.
	scopeErr := c.store.CreateScope(ctx, c.lock.Scope)
	if err := c.store.CreateStream(ctx, c.lock, store.StreamConfig{}); err != nil {
		return nil, errors.Join(scopeErr, err)
	}
	return c.store.OpenWriter(ctx, c.lock)
}

// hold returns when the lock is lost or ctx ends.
func (c *candidate) hold(ctx context.Context, lock store.Writer) {
	if _, isLocal := c.store.(store.Volume); isLocal { // the kernel takes no lock from a living process
		c.become(Active)
		<-ctx.Done()
		return
	}
	if c.role == Standby {
		c.become(Unconfirmed)
		sleep(ctx, doubtLimit)
	}
	for ctx.Err() == nil {
		err := c.within(doubtLimit-beatInterval, c.doubt, func() error {
			return errors.Join(lock.Append(ctx, []byte{0}), lock.Flush(ctx))
		})
		if err != nil {
			return
		}
		c.become(Active)
		sleep(ctx, beatInterval)
	}
}

func sleep(ctx context.Context, duration time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(duration):
	}
}
