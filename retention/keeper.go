package retention

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync/atomic"
	"time"

	"reel/index"
	"reel/store"
	"reel/video"
)

// DefaultInterval is the time between a Keeper's regular passes.
const DefaultInterval = 15 * time.Minute

const (
	firstRetry, slowestRetry = time.Second, time.Minute
	// recheckBytes spaces the passes over a recording that is too large but has no place to cut.
	recheckBytes = 64 << 10
)

// KeeperOptions may be left zero. The callbacks run on the Keeper's goroutine, or in Close.
type KeeperOptions struct {
	// Interval is DefaultInterval if zero or less.
	Interval time.Duration
	// OnCut is told of each pass that removed something.
	OnCut func(Result)
	// OnError is told of each pass that failed. The Keeper tries again by itself.
	OnError func(error)
	// Clock stands in for the host's, so that tests can step it.
	Clock func() Instant
}

// Keeper enforces a policy on one recording from its own goroutine: at the start,
// at each interval, and as soon as the writer passes the byte limit. It is safe
// for concurrent use.
type Keeper struct {
	store   store.Store
	name    store.Name
	options KeeperOptions

	policy atomic.Pointer[Policy]
	// written is the writer's last offset, and due the one beyond which a pass is needed.
	written, due atomic.Int64
	wake         chan struct{}
	cancel       context.CancelFunc
	stopped      chan struct{}

	// Used by one pass at a time.
	clock  storedClock
	passed bool
}

// StartKeeper looks after a recording until Close.
func StartKeeper(st store.Store, name store.Name, policy Policy, options KeeperOptions) *Keeper {
	if options.Interval <= 0 {
		options.Interval = DefaultInterval
	}
	if options.Clock == nil {
		options.Clock = hostInstant
	}
	ctx, cancel := context.WithCancel(context.Background())
	k := &Keeper{
		store: st, name: name, options: options, clock: storedClock{store: st, name: name},
		wake: make(chan struct{}, 1), cancel: cancel, stopped: make(chan struct{}),
	}
	k.policy.Store(&policy)
	k.due.Store(math.MaxInt64)
	go k.run(ctx)
	return k
}

// Wrote reports the writer's offset after a frame. It never blocks.
func (k *Keeper) Wrote(offset int64) {
	if k.written.Store(offset); offset > k.due.Load() {
		k.askForPass()
	}
}

// SetPolicy replaces the policy, which is then applied at once.
func (k *Keeper) SetPolicy(policy Policy) {
	k.policy.Store(&policy)
	k.askForPass()
}

func (k *Keeper) askForPass() {
	k.due.Store(math.MaxInt64)
	select {
	case k.wake <- struct{}{}:
	default:
	}
}

// Close stops the Keeper, then makes any pass that is still owed, within ctx.
// Call it after the last write, so that the recording is left within its limit.
func (k *Keeper) Close(ctx context.Context) error {
	k.cancel()
	<-k.stopped
	if k.passed && len(k.wake) == 0 && k.policy.Load().MaxBytes == 0 {
		return nil
	}
	return k.pass(ctx)
}

func (k *Keeper) run(ctx context.Context) {
	defer close(k.stopped)
	for retry := firstRetry; ctx.Err() == nil; {
		wait := k.options.Interval
		if err := k.pass(ctx); err == nil {
			retry = firstRetry
		} else if ctx.Err() == nil {
			if k.options.OnError != nil {
				k.options.OnError(err)
			}
			wait, retry = min(wait, retry), min(2*retry, slowestRetry)
		}
		select {
		case <-k.wake:
			k.passed = false
		case <-time.After(wait):
		case <-ctx.Done():
		}
	}
}

func (k *Keeper) pass(ctx context.Context) (err error) {
	// The process may be somebody's GStreamer application, or be recording other cameras.
	defer func() {
		if cause := recover(); cause != nil {
			err = store.StreamError(k.name, fmt.Errorf("internal error in retention: %v", cause))
		}
	}()
	policy := *k.policy.Load()
	if k.passed = policy.None(); k.passed {
		return nil
	}
	// A clock that cannot be stored, as on a full disk, must not hold up the cut.
	var clockErr error
	if policy.MaxAge > 0 {
		// While the stored clock is only out of reach, the host's own must not take its place.
		if clockErr = k.clock.loadOnce(ctx); errors.Is(clockErr, store.ErrUnavailable) {
			policy.MaxAge = 0
		}
	}
	result, err := cut(ctx, k.store, k.name, func(view *video.View) (index.Entry, error) {
		return k.choose(ctx, view, policy)
	})
	if result.Freed > 0 && k.options.OnCut != nil {
		k.options.OnCut(result)
	}
	if k.passed = err == nil; k.passed && policy.MaxBytes > 0 {
		k.awaitLimit(result, policy.MaxBytes)
	}
	return errors.Join(err, clockErr, k.clock.saveChanges(ctx))
}

func (k *Keeper) choose(ctx context.Context, view *video.View, policy Policy) (index.Entry, error) {
	var now index.Time
	if policy.MaxAge > 0 {
		now = k.clock.read(k.options.Clock(), view.Last.Time, policy.MaxAge)
	}
	if max(view.Data.Tail, k.written.Load())-view.Data.Head > policy.MaxBytes {
		policy.MaxBytes -= headroom(policy.MaxBytes)
	}
	return policy.firstKept(ctx, view, now)
}

// headroom is how far below its limit a recording is cut, so that cuts are rare.
func headroom(limit int64) int64 { return min(limit/100, 64<<20) }

func (k *Keeper) awaitLimit(result Result, limit int64) {
	due := result.Head + min(limit, math.MaxInt64-result.Head)
	if result.Freed == 0 && due < result.Tail {
		due = result.Tail + recheckBytes
	}
	// Only progress justifies another pass at once: a remote store may not show the last writes yet.
	if k.due.Store(due); result.Freed > 0 && k.written.Load() > due {
		k.askForPass()
	}
}
