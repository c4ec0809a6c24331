// Package diskguard keeps recorders from filling the embedded store's disk.
package diskguard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"

	"reel/retention"
	"reel/store"
	"reel/video"
)

const (
	checkInterval = 250 * time.Millisecond
	// The default floor is one part in floorShare of the disk, within these bounds.
	floorShare   = 50
	lowestFloor  = 4 << 20
	highestFloor = 2 << 30
)

// ErrFull is wrapped by the error that pauses recording.
var ErrFull = errors.New("the disk is full")

// Options may all be left zero.
type Options struct {
	// Floor is the free space to keep, in bytes.
	Floor int64
	// Overwrite deletes the oldest video at the floor, rather than pausing.
	Overwrite bool
	// Spare exempts a recording from overwriting.
	Spare func(store.Name) bool
	// OnChange is told when recording pauses, and is given nil when it resumes.
	OnChange func(problem error)
	Logger   *slog.Logger
}

// Guard watches one store. It has nothing to do for one that is not a store.Volume.
type Guard struct {
	store   store.Store
	options Options
	problem atomic.Pointer[error]
	stop    context.CancelFunc
	done    chan struct{}
	// overwriting keeps the log to one line for a disk that stays full.
	overwriting bool
	// awaited is how much of the last deletion must still show as free space before
	// the next. Under snapshots none ever does, and deleting on would empty the archive.
	awaited, lastFree int64
}

// Start looks at the disk once before it returns, and then four times a second until Close.
func Start(st store.Store, options Options) *Guard {
	options.Logger = cmp.Or(options.Logger, slog.Default())
	ctx, stop := context.WithCancel(context.Background())
	g := &Guard{store: st, options: options, stop: stop, done: make(chan struct{})}
	volume, isVolume := st.(store.Volume)
	if !isVolume {
		close(g.done)
		return g
	}
	g.check(ctx, volume)
	go func() {
		defer close(g.done)
		for ticks := time.Tick(checkInterval); ctx.Err() == nil; {
			select {
			case <-ctx.Done():
			case <-ticks:
				g.check(ctx, volume)
			}
		}
	}()
	return g
}

// Room gives an error while recording must pause. It suits recorder.Config.
func (g *Guard) Room() error {
	if problem := g.problem.Load(); problem != nil {
		return *problem
	}
	return nil
}

// Floor is the free space that is kept on a disk of that size.
func (g *Guard) Floor(total int64) int64 {
	return cmp.Or(g.options.Floor, min(max(total/floorShare, lowestFloor), highestFloor))
}

// Close stops the watch.
func (g *Guard) Close() {
	g.stop()
	<-g.done
}

func (g *Guard) check(ctx context.Context, volume store.Volume) {
	free, total, err := g.measure(volume)
	if err != nil {
		return // the store is not there yet, or is away, and writers say so themselves
	}
	floor := g.Floor(total)
	// Pausing and resuming at the same level would chop the video into shreds.
	margin := floor / 4
	if g.options.Overwrite && free < floor+margin && g.awaited <= 0 {
		g.awaited = g.overwrite(ctx, floor+2*margin-free) / 2
		if free, _, err = g.measure(volume); err != nil {
			return
		}
	}
	switch paused := g.Room() != nil; {
	case !paused && free < floor:
		advice := "free some space, shorten retention, or use --when-full=overwrite"
		if g.awaited > 0 {
			advice = "deleting video gave no space back, so look for snapshots or another program that fills the disk"
		} else if g.options.Overwrite {
			advice = "there is no more video to overwrite, so free some space"
		}
		problem := fmt.Errorf("%w (under %s free) and recording is paused: %s", ErrFull, humanize.IBytes(uint64(floor)), advice)
		g.options.Logger.Error(problem.Error())
		g.change(&problem)
	case paused && free >= floor+margin:
		g.options.Logger.Info("the disk has room again, and recording resumes")
		g.change(nil)
	}
}

func (g *Guard) measure(volume store.Volume) (free, total int64, err error) {
	if free, total, err = volume.Space(); err == nil {
		g.awaited, g.lastFree = max(0, g.awaited-max(0, free-g.lastFree)), free
	}
	return free, total, err
}

func (g *Guard) change(problem *error) {
	if g.problem.Store(problem); g.options.OnChange != nil {
		g.options.OnChange(g.Room())
	}
}

func (g *Guard) overwrite(ctx context.Context, bytes int64) (freed int64) {
	names, err := video.ListAll(ctx, g.store)
	if g.options.Spare != nil {
		names = slices.DeleteFunc(names, g.options.Spare)
	}
	if err == nil {
		freed, err = retention.Free(ctx, g.store, names, bytes)
	}
	if !g.overwriting && (freed > 0 || err != nil) {
		g.overwriting = true
		g.options.Logger.Warn("the disk is full, so the oldest video is being overwritten", "error", err)
	}
	return freed
}
