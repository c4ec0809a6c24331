package recorder

import (
	"context"
	"errors"
	"fmt"
	"time"

	"reel/index"
	"reel/retention"
	"reel/store"
	"reel/video"
)

const storeRetry = 500 * time.Millisecond

// store writes the queue to the recording, opening it again after any failure.
func (r *Recorder) store(ctx context.Context, waited bool) error {
	defer r.keep(ctx, store.Name{})
	files := &filing{Config: &r.config}
	// reached is how far this recorder has taken each stream.
	reached := map[store.Name]index.Time{}
	for opened := false; ; {
		r.health.writing()
		writer, err := files.open(ctx)
		if r.health.written(); err == nil {
			// Another recorder may also have had the camera while this one was frozen or cut off.
			own, known := reached[files.name]
			if overtaken := known && writer.NotBefore().Sub(own) > datingTolerance; overtaken || !opened {
				r.skipStored(ctx, files, writer.NotBefore(), waited || overtaken)
			}
			opened = true
			err = r.writeQueue(ctx, files, writer)
			reached[files.name] = writer.NotBefore()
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

func (r *Recorder) writeQueue(ctx context.Context, files *filing, writer *video.Writer) error {
	keeper := r.keep(ctx, files.name)
	r.health.storeOpened(files.name)
	mux := newMuxer(writer, r.health)
	for r.queue.await(ctx) {
		if err := r.config.Room(); err != nil {
			if closed, _ := r.queue.state(); !closed { // the floor leaves room for a last buffer
				r.health.storeFailed(err)
				time.Sleep(storeRetry / 5)
				continue
			}
		}
		if r.queue.nextIs(func(it *item) bool { return it.key && files.reconsider(it.time, mux) }) {
			return errRedated
		}
		it, found := r.queue.pop()
		if !found {
			continue
		}
		r.health.writing()
		err := mux.write(ctx, &it)
		if err != nil && it.key {
			r.queue.putBack(it)
			return err
		}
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
