package election

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"reel/store"
)

// cluster is a remote store as one server sees it.
type cluster struct {
	mutex sync.Mutex
	// problem is nil, ErrUnavailable, or ErrOwned while a rival has the lock.
	problem error
}

func (c *cluster) set(problem error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.problem = problem
}

func (c *cluster) get() error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.problem
}

type remote struct {
	store.Store
	*cluster
}

type lock struct {
	store.Writer
	*cluster
}

func (r remote) OpenWriter(context.Context, store.Name) (store.Writer, error) {
	return lock{cluster: r.cluster}, r.get()
}

func (lock) Append(context.Context, ...[]byte) error { return nil }
func (lock) Close(context.Context) error             { return nil }

func (l lock) Flush(ctx context.Context) error {
	for errors.Is(l.get(), store.ErrUnavailable) && ctx.Err() == nil {
		time.Sleep(100 * time.Millisecond)
	}
	return l.get()
}

func TestRolesThroughOutagesAndTakeovers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, stop := context.WithCancel(t.Context())
		c, roles := &cluster{problem: store.ErrUnavailable}, make(chan Role, 100)
		var running sync.WaitGroup
		running.Go(func() { Run(ctx, remote{cluster: c}, "system", func(role Role) { roles <- role }) })
		for _, step := range []struct {
			what    string
			problem error
			lasts   time.Duration
			want    []Role
		}{
			{"away at the start", store.ErrUnavailable, time.Minute, []Role{Unconfirmed}},
			{"there", nil, time.Minute, []Role{Active}},
			{"a hiccup", store.ErrUnavailable, 5 * time.Second, nil},
			{"back", nil, time.Minute, nil},
			{"cut off", store.ErrUnavailable, doubtLimit + time.Millisecond, []Role{Unconfirmed}},
			{"a rival took over", store.ErrOwned, time.Minute, []Role{Standby}},
			{"away for a standby", store.ErrUnavailable, time.Minute, nil},
			{"the rival is gone, but may not know", nil, doubtLimit - time.Second, []Role{Unconfirmed}},
			{"it has stopped its pipelines", nil, 2 * time.Second, []Role{Active}},
		} {
			c.set(step.problem)
			time.Sleep(step.lasts)
			synctest.Wait()
			var got []Role
			for len(roles) > 0 {
				got = append(got, <-roles)
			}
			assert.Equal(t, step.want, got, step.what)
		}
		stop()
		running.Wait()
	})
}
