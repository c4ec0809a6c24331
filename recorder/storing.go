package recorder

import (
	"context"
	"errors"
	"fmt"
	"time"

	"reel/index"
	"reel/recorder/timeline"
	"reel/retention"
	"reel/store"
	"reel/video"
)

const (
	storeRetry = 500 * time.Millisecond
	// A recording that resumes this far ahead of the clock is not waited for.
	farAhead = 30 * 24 * time.Hour
)

// A host that shows an earlier date than this has simply not been told the time.
var earliestPlausible = index.FromUTC(time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC))

// errRedated ends a turn of writing so that the next can choose its stream anew.
var errRedated = errors.New("the clock was set")

// store writes the queue to the recording, opening it again after any failure.
func (r *Recorder) store(ctx context.Context) error {
	defer r.keep(ctx, store.Name{})
	for opened := false; ; {
		name, writer, err := r.openWriter(ctx)
		if err == nil {
			opened = true
			err = r.writeQueue(ctx, name, writer)
			if err = errors.Join(err, writer.Close(ctx)); err == nil {
				return ctx.Err()
			}
		} else if r.config.GiveUp && !opened && !errors.Is(err, store.ErrUnavailable) {
			return err
		}
		if errors.Is(err, errRedated) {
			continue
		}
		r.health.storeFailed(err)
		closed, empty := r.queue.state()
		if closed && empty && !opened {
			return nil
		}
		// Only a store that is away is worth waiting for while stopping.
		if closed && (empty || !errors.Is(err, store.ErrUnavailable)) || ctx.Err() != nil {
			return fmt.Errorf("the last video could not be stored: %w", err)
		}
		time.Sleep(storeRetry)
	}
}

// openWriter opens the configured stream, unless video there is dated so far
// ahead that all new footage would be misfiled behind it. Then NAME.2 takes the
// new footage, or NAME.3, and both are kept.
func (r *Recorder) openWriter(ctx context.Context) (store.Name, *video.Writer, error) {
	for name, number := r.config.Stream, 2; ; number++ {
		writer, err := video.OpenWriter(ctx, r.config.Store, name, video.WriterOptions{Indexing: &video.CameraIndexing, RequireScope: r.config.RequireScope})
		if err != nil {
			return name, nil, err
		}
		misdated, err := r.isMisdated(ctx, name, writer)
		if err == nil && !misdated {
			return name, writer, nil
		}
		if err = errors.Join(err, writer.Close(ctx)); err != nil {
			return name, nil, err
		}
		name.Stream = fmt.Sprintf("%s.%d", r.config.Stream.Stream, number)
	}
}

// isMisdated tells a run from the future from a clock in the past, which would
// point at a time that the recording covers.
func (r *Recorder) isMisdated(ctx context.Context, name store.Name, writer *video.Writer) (bool, error) {
	now := r.config.Clock()
	if now < earliestPlausible || writer.NotBefore().Sub(now) < farAhead {
		return false, nil
	}
	reader, err := video.OpenReader(ctx, r.config.Store, name)
	if err != nil {
		return false, err
	}
	defer reader.Close()
	view, err := reader.View(ctx)
	if err != nil {
		return false, err
	}
	next, err := view.AtOrAfter(ctx, now.Add(time.Minute))
	return next.Time.Sub(now) > farAhead, err
}

func (r *Recorder) writeQueue(ctx context.Context, name store.Name, writer *video.Writer) error {
	keeper := r.keep(ctx, name)
	r.health.storeOpened(name)
	mux := newMuxer(writer, r.health)
	for r.queue.await(ctx) {
		if err := r.config.Room(); err != nil {
			if closed, _ := r.queue.state(); !closed { // the floor leaves room for a last buffer
				r.health.storeFailed(err)
				time.Sleep(storeRetry / 5)
				continue
			}
		}
		if mux.sequence > 0 && r.queue.nextIs(func(it *item) bool { return isLeap(it, writer, mux) }) {
			return errRedated
		}
		it, found := r.queue.pop()
		if !found {
			continue
		}
		r.health.writing()
		err := mux.write(ctx, &it)
		if it.data.release(); err != nil {
			if it.kind == pictureItem {
				r.health.lose(StoreFailure, 1)
			}
			return err
		}
		r.health.written()
		keeper.Wrote(writer.Offset())
	}
	return nil
}

// isLeap reports whether an item starts a run months away from the one before.
func isLeap(it *item, writer *video.Writer, mux *muxer) bool {
	return it.key && index.FromTicks(it.time+mux.shift, timeline.Second).Sub(writer.NotBefore()).Abs() > farAhead
}

// keep moves retention to the stream that is being written, or stops it for the
// zero name. It goes on while the writer fails, as a full disk is when it is needed.
func (r *Recorder) keep(ctx context.Context, name store.Name) *retention.Keeper {
	if name == r.kept {
		return r.keeper
	}
	var next *retention.Keeper
	r.keeperMutex.Lock()
	if r.kept = name; name != (store.Name{}) {
		next = retention.StartKeeper(r.config.Store, name, r.policy, retention.KeeperOptions{
			Interval: r.config.RetentionInterval,
			OnError:  r.health.retentionFailed,
			OnCut:    r.health.retentionCut,
		})
	}
	former := r.keeper
	r.keeper = next
	r.keeperMutex.Unlock()
	if former != nil {
		_ = former.Close(ctx) // OnError has been told
	}
	return next
}
