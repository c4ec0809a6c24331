package recorder

import (
	"bytes"
	"context"
	"slices"
	"time"

	"reel/index"
	"reel/recorder/timeline"
	"reel/video"
)

// A camera passes from one recorder to another with no frame lost or repeated. The
// successor connects and buffers until it HoldsKeyFrame. The former then Yields, and
// the successor is given its Turn, and drops the GOPs that it finds stored.

const (
	// Two recorders date one frame within this much, if their hosts' clocks are right.
	datingTolerance = 150 * time.Millisecond
	// A buffer that reaches further than this into a recording shows a wrong clock, not the same video.
	longestOverlap = time.Minute
)

// HoldsKeyFrame reports whether the buffer has video that a recording can start with.
func (r *Recorder) HoldsKeyFrame() bool { return r.queue.holdsKey() }

// Yield makes Run return once the GOP that is arriving has been stored.
func (r *Recorder) Yield() { r.queue.closeAtKey() }

// awaitTurn returns false if ctx ends first. waited says that another recorder was still at work.
func (r *Recorder) awaitTurn(ctx context.Context) (given, waited bool) {
	if r.config.Turn == nil {
		return true, false
	}
	select {
	case <-r.config.Turn:
		return true, false
	default:
	}
	select {
	case <-r.config.Turn:
		return true, true
	case <-ctx.Done():
		return false, true
	}
}

// skipStored drops the buffered GOPs that another recorder has stored. It knows them by
// their bytes, as clocks differ, or else by their time, as a camera may encode for each client.
func (r *Recorder) skipStored(ctx context.Context, files *filing, end index.Time, waited bool) {
	if r.config.Turn == nil || end == 0 || !r.queue.holdsKey() {
		return
	}
	storedKey := lastKeyFrame(ctx, files)
	r.queue.skipThrough(func(waiting []item) int {
		same, earlier := -1, -1
		for i, it := range waiting {
			if !it.key {
				continue
			}
			overlap := end.Sub(index.FromTicks(it.time, timeline.Second))
			overlaps := overlap > datingTolerance && overlap < longestOverlap
			if waited && overlaps {
				earlier = i
			}
			// A still picture may repeat byte for byte, and then time decides.
			if (overlaps || waited && same < 0) && bytes.Contains(storedKey, it.data.bytes) {
				same = i
			}
		}
		if same >= 0 {
			return same
		}
		return earlier
	})
}

// lastKeyFrame is nil if it cannot be read, which at worst repeats some frames.
func lastKeyFrame(ctx context.Context, files *filing) (payload []byte) {
	reader, err := video.OpenReader(ctx, files.Store, files.name)
	if err != nil {
		return nil
	}
	defer reader.Close()
	view, err := reader.View(ctx)
	if err != nil {
		return nil
	}
	key, found, _ := index.Find(view.Before(ctx, view.End()), func(e index.Entry) bool { return e.Flags.Has(index.RandomAccess) })
	if !found {
		return nil
	}
	frames := reader.Frames(key.Offset, view.Data.Tail)
	defer frames.Close()
	for frames.Offset() < view.Data.Tail {
		frame, err := frames.Next(ctx)
		if err != nil {
			return nil
		}
		if frame.Key() {
			payload = append(payload[:0], frame.Payload...)
		}
	}
	return payload
}

func isKey(it item) bool { return it.key }

func (q *queue) holdsKey() bool {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	return slices.ContainsFunc(q.items[q.first:], isKey)
}

func (q *queue) closeAtKey() {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	q.yielding = true
}

// skipThrough drops, as no loss, all up to the end of the GOP that holds the chosen item, if one is chosen.
func (q *queue) skipThrough(choose func(waiting []item) int) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	waiting := q.items[q.first:]
	chosen := choose(waiting)
	if chosen < 0 {
		return
	}
	end := len(waiting)
	if next := slices.IndexFunc(waiting[chosen+1:], isKey); next >= 0 {
		end = chosen + 1 + next
	}
	q.repeating = end == len(waiting)
	for _, it := range waiting[:end] {
		q.account(-int64(it.size()))
		it.data.release()
	}
	q.items = slices.Delete(q.items, q.first, q.first+end)
}

// admits decides on an item that arrives during a hand-over.
func (q *queue) admits(it *item) bool {
	if it.key {
		q.closed, q.repeating = q.closed || q.yielding, false
	}
	return !q.closed && !q.repeating
}
