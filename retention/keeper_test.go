package retention

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reel/index"
	"reel/store"
	"reel/video"
)

const (
	patience = time.Minute
	poll     = 5 * time.Millisecond
	year     = 365 * day
)

var errRefused = errors.New("refused")

// refusingStore cannot truncate one stream.
type refusingStore struct {
	store.Store
	name store.Name
}

func (s refusingStore) Truncate(ctx context.Context, name store.Name, head int64) error {
	if name == s.name {
		return errRefused
	}
	return s.Store.Truncate(ctx, name, head)
}

// flakyStore fails its first truncation.
type flakyStore struct {
	store.Store
	failed atomic.Bool
}

func (s *flakyStore) Truncate(ctx context.Context, name store.Name, head int64) error {
	if !s.failed.Swap(true) {
		return errRefused
	}
	return s.Store.Truncate(ctx, name, head)
}

func awaitSize(t *testing.T, st store.Store, limit int64) {
	require.Eventually(t, func() bool {
		data := look(t, st, gate).Data
		return data.Tail-data.Head <= limit
	}, patience, poll)
}

func TestWritingTriggersTheByteLimit(t *testing.T) {
	const limit = 35 * frameBytes
	st := openStore(t)
	writer, err := video.OpenWriter(t.Context(), st, gate, video.WriterOptions{})
	require.NoError(t, err)
	keeper := StartKeeper(st, gate, Policy{MaxBytes: limit}, KeeperOptions{Interval: time.Hour})
	for number := range 300 {
		require.NoError(t, writer.Write(t.Context(), testFrame(epoch, number)))
		keeper.Wrote(writer.Offset())
		awaitSize(t, st, limit)
	}
	require.NoError(t, errors.Join(writer.Close(t.Context()), keeper.Close(t.Context())))
	assert.Equal(t, second(270), look(t, st, gate).First.Time)
}

func TestAFailedCutIsReportedAndRetried(t *testing.T) {
	st := &flakyStore{Store: openStore(t)}
	record(t, st, gate, epoch, 100)
	failures, cuts := make(chan error, 1), make(chan Result, 1)
	keeper := StartKeeper(st, gate, Policy{}, KeeperOptions{
		OnError: func(err error) { failures <- err },
		OnCut:   func(result Result) { cuts <- result },
	})
	keeper.SetPolicy(Policy{MaxBytes: 25 * frameBytes})
	require.ErrorIs(t, <-failures, errRefused)
	assert.Equal(t, Result{Freed: 8 * gopBytes, Head: 8 * gopBytes, Tail: 10 * gopBytes, Oldest: second(80)}, <-cuts)
	require.NoError(t, keeper.Close(t.Context()))
}

func TestAPanicBecomesAnError(t *testing.T) {
	st := openStore(t)
	record(t, st, gate, epoch, 1)
	keeper := StartKeeper(st, gate, Policy{MaxAge: day}, KeeperOptions{Clock: func() Instant { panic("no clock") }})
	assert.ErrorContains(t, keeper.Close(t.Context()), "no clock")
}

func TestHistoricVideoIsCutByTheHostClock(t *testing.T) {
	st := openStore(t)
	record(t, st, gate, epoch, 100)
	require.NoError(t, StartKeeper(st, gate, Policy{MaxAge: day}, KeeperOptions{}).Close(t.Context()))
	assert.Equal(t, second(90), look(t, st, gate).First.Time)
}

func TestAClockStepIsDistrustedAcrossRestarts(t *testing.T) {
	st := openStore(t)
	record(t, st, gate, epoch, 100)
	oldestAfter := func(now Instant) index.Time {
		keeper := StartKeeper(st, gate, Policy{MaxAge: 100 * time.Second}, KeeperOptions{Clock: func() Instant { return now }})
		require.NoError(t, keeper.Close(t.Context()))
		return look(t, st, gate).First.Time
	}
	assert.Equal(t, second(10), oldestAfter(Instant{second(110), 10 * time.Second, "first"}))
	assert.Equal(t, second(30), oldestAfter(Instant{second(130).Add(year), 30 * time.Second, "first"}))
	assert.Equal(t, second(90), oldestAfter(Instant{second(130).Add(year), time.Second, "second"}), "a new boot has no witness")
}

func TestTrustedClock(t *testing.T) {
	// Each step gives the uptime, and the other times as offsets from the true time.
	type step struct{ uptime, wall, newest, want time.Duration }
	for name, steps := range map[string][]step{
		"a camera that is off":           {{0, 0, -30 * day, 0}, {day, 0, -31 * day, 0}},
		"a small correction":             {{0, 0, 0, 0}, {day, time.Second, 0, time.Second}},
		"a step back, then put right":    {{0, 0, 0, 0}, {day, -year, 0, -year}, {2 * day, 0, 0, 0}},
		"a step forward, then put right": {{0, 0, 0, 0}, {day, year, year, 0}, {2 * day, 0, year, 0}, {20 * day, 0, year, 0}},
		"a step that the recording follows for a period": {
			{0, 0, 0, 0}, {day, year, year, 0}, {7 * day, year, year, 0}, {8 * day, year, year, year},
		},
		"a step that the recording ignores": {{0, 0, 0, 0}, {day, year, 0, 0}, {50 * day, year, 0, 0}},
		"a second step": {
			{0, 0, 0, 0}, {day, year, year, 0}, {8 * day, 2 * year, 2 * year, year},
		},
		"a boot with an old date": {
			{0, -9 * year, -time.Hour, -9 * year}, {time.Hour, 0, 0, -time.Hour}, {8 * day, 0, 0, 0},
		},
		"a run dated years ahead": {{0, 0, 5 * year, 0}, {30 * day, 0, 5 * year, 0}},
	} {
		var clock trustedClock
		for i, s := range steps {
			truth := epoch.Add(s.uptime)
			got := clock.read(Instant{truth.Add(s.wall), s.uptime, "boot"}, truth.Add(s.newest), 7*day)
			assert.Equal(t, s.want, got.Sub(truth), "%s, step %d", name, i)
		}
	}
}
