package pravega

import (
	"cmp"
	"context"
	"os"
	"sync"

	"reel/store/pravega/internal/buffer"
	"reel/store/pravega/internal/segment"
)

// A batch may be twice the size of the one before it, within these bounds, or a
// single unit of any size. So a fast stream gets large batches, while a camera
// holds little here when the cluster goes away. A store takes frames of just
// under 2 MiB, header included, faster than either larger or smaller ones.
const minBatchLimit, maxBatchLimit = 1 << 20, 2<<20 - 1<<10

// queue delivers units of bytes in order. While one batch is on its way, the
// units that follow gather into the next. An idle queue has no buffer.
type queue struct {
	cluster *segment.Cluster
	deliver func(ctx context.Context, batch []byte) error
	ctx     context.Context
	cancel  context.CancelFunc

	mu                  sync.Mutex
	gathering           *buffer.Buffer
	accepted, delivered int64 // in bytes
	lastSize            int
	err                 error
	// Each kind of waiter has its own, as waking one in vain costs as much as a send.
	work           sync.Cond // for drain
	room, progress signal    // for add and flush
}

func newQueue(cluster *segment.Cluster, deliver func(context.Context, []byte) error) *queue {
	q := &queue{cluster: cluster, deliver: deliver}
	q.ctx, q.cancel = context.WithCancel(cluster.Context())
	q.work.L = &q.mu
	context.AfterFunc(q.ctx, func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		q.fail(segment.ErrClosed)
	})
	go q.drain()
	return q
}

// add copies in one unit of size bytes, or nothing if it fails.
func (q *queue) add(ctx context.Context, size int, parts ...[]byte) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	for q.err == nil && q.gathering.Len() > 0 && q.gathering.Len()+size > min(max(2*q.lastSize, minBatchLimit), maxBatchLimit) {
		if err := q.await(ctx, &q.room); err != nil {
			return err
		}
	}
	if q.err != nil || size == 0 {
		return q.err
	}
	room := size
	if q.gathering == nil && q.delivered < q.accepted {
		room = max(size, min(q.lastSize, maxBatchLimit)) // It is likely to get as large again.
	}
	q.gathering = q.gathering.Grow(room)
	for _, part := range parts {
		q.gathering.B = append(q.gathering.B, part...)
	}
	q.accepted += int64(size)
	q.work.Signal()
	return nil
}

// drain lasts as long as the queue, since a goroutine for each batch would grow its stack each time.
func (q *queue) drain() {
	q.mu.Lock()
	defer q.mu.Unlock()
	for q.err == nil {
		batch := q.gathering
		if batch == nil {
			q.work.Wait()
			continue
		}
		q.gathering, q.lastSize = nil, batch.Len()
		q.room.raise()
		q.mu.Unlock()
		err := q.deliver(q.ctx, batch.B)
		q.mu.Lock()
		if err == nil {
			q.delivered += int64(batch.Len())
			q.progress.raise()
		} else {
			q.fail(err)
		}
		batch.Release()
	}
}

// flush waits for the delivery of all that was added before it.
func (q *queue) flush(ctx context.Context) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	for target := q.accepted; q.err == nil && q.delivered < target; {
		if err := q.await(ctx, &q.progress); err != nil {
			return err
		}
	}
	return q.err
}

func (q *queue) counts() (accepted, delivered int64) {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.accepted, q.delivered
}

// close flushes, and then drops whatever is left.
func (q *queue) close(ctx context.Context) error {
	err := q.flush(ctx)
	q.mu.Lock()
	defer q.mu.Unlock()
	q.err = os.ErrClosed
	q.fail(q.err)
	q.cancel()
	return err
}

// fail ends the queue, which keeps its first error. It and await are called with mu held.
func (q *queue) fail(err error) {
	q.gathering.Release()
	q.gathering, q.err = nil, cmp.Or(q.err, err)
	q.work.Signal()
	q.room.raise()
	q.progress.raise()
}

func (q *queue) await(ctx context.Context, change *signal) error {
	if change.raised == nil {
		change.raised = make(chan struct{})
	}
	raised := change.raised
	q.mu.Unlock()
	defer q.mu.Lock()
	select {
	case <-raised:
		return nil
	case <-ctx.Done():
		return q.cluster.Interruption(ctx)
	}
}

// signal is a condition variable whose wait can be cancelled.
type signal struct {
	raised chan struct{} // nil while nobody waits
}

func (s *signal) raise() {
	if s.raised != nil {
		close(s.raised)
		s.raised = nil
	}
}
