package segment

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"sync"
	"time"

	"reel/store"
)

const (
	// Trouble that lasts longer than this is an outage.
	hiccup = 2 * time.Second

	firstPause, longestPause = 5 * time.Millisecond, 400 * time.Millisecond
)

// Retry repeats attempt while it fails with store.ErrUnavailable, for a moment.
func (c *Cluster) Retry(ctx context.Context, attempt func() error) error {
	return c.repeat(ctx, false, attempt)
}

// Persist is Retry for as long as it takes. It is for work that was admitted once,
// so it also waits out refused credentials, as when the identity provider is down.
func (c *Cluster) Persist(ctx context.Context, attempt func() error) error {
	return c.repeat(ctx, true, attempt)
}

func (c *Cluster) repeat(ctx context.Context, persist bool, attempt func() error) (err error) {
	start, waiting := time.Now(), false
	for pause := time.Duration(0); ; pause = min(max(2*pause, firstPause), longestPause) {
		switch err = attempt(); {
		case err == nil:
			return nil
		case c.ctx.Err() != nil:
			return ErrClosed
		case ctx.Err() != nil:
			return c.Interruption(ctx)
		case persist && errors.Is(err, fs.ErrPermission):
		case !errors.Is(err, store.ErrUnavailable):
			return err
		}
		outage := time.Since(start) > hiccup
		c.health.record(err, outage)
		if outage && !persist {
			return err
		}
		if outage && !waiting {
			waiting = true
			c.startWaiting(err)
			defer func() { c.stopWaiting(err) }()
		}
		select {
		case <-time.After(pause/2 + rand.N(pause/2+1)):
		case <-ctx.Done():
			return c.Interruption(ctx)
		}
	}
}

// Interruption is the error of an ended context, with what has lately been
// failing, as that is probably why the caller was still waiting.
func (c *Cluster) Interruption(ctx context.Context) error {
	c.health.mu.Lock()
	defer c.health.mu.Unlock()
	if c.health.waiters > 0 || time.Since(c.health.failedAt) < hiccup {
		return fmt.Errorf("%w (%s)", ctx.Err(), c.health.failure.Error())
	}
	return ctx.Err()
}

// LastOutage is when this client last found the cluster away, if it ever did.
func (c *Cluster) LastOutage() time.Time {
	c.health.mu.Lock()
	defer c.health.mu.Unlock()
	return c.health.outageAt
}

type health struct {
	mu                 sync.Mutex
	failure            error
	failedAt, outageAt time.Time
	waiters            int
}

func (h *health) record(failure error, outage bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.failure, h.failedAt = failure, time.Now(); outage {
		h.outageAt = h.failedAt
	}
}

// startWaiting and stopWaiting log an outage once, rather than once a stream.
func (c *Cluster) startWaiting(cause error) {
	if c.health.addWaiters(1) == 1 {
		c.log.Warn("Pravega is away; writers and live readers are waiting for it", "error", cause)
	}
}

func (c *Cluster) stopWaiting(outcome error) {
	if c.health.addWaiters(-1) == 0 && outcome == nil {
		c.log.Info("Pravega is back", "controller", c.config.Address)
	}
}

func (h *health) addWaiters(count int) int {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.waiters += count
	return h.waiters
}
