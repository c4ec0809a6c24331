package pravega

import (
	"context"
	"os"
	"sync"

	"reel/store/pravega/internal/buffer"
	"reel/store/pravega/internal/segment"
)

// A batch may be twice the size of the one before it, within these bounds, or a
// single unit of any size. So a fast stream gets large batches, while a camera
// holds little here when the cluster goes away.
const minBatchLimit, maxBatchLimit = 1 << 20, 4 << 20

// queue delivers units of bytes in order. While one batch is on its way, the
// units that follow gather into the next. An idle queue has no goroutine or buffer.
type queue struct {
	cluster *segment.Cluster
	deliver func(ctx context.Context, batch []byte) error
	ctx     context.Context
	cancel  context.CancelFunc

	mu                  sync.Mutex
	gathering           *buffer.Buffer
	accepted, delivered int64 // in bytes
	lastSize            int
	draining            bool
	err                 error
	changed             chan struct{} // nil while nobody waits
}

func newQueue(cluster *segment.Cluster, deliver func(context.Context, []byte) error) *queue {
	q := &queue{cluster: cluster, deliver: deliver}
	q.ctx, q.cancel = context.WithCancel(cluster.Context())
	return q
}

// add copies in one unit of size bytes, or nothing if it fails.
func (q *queue) add(ctx context.Context, size int, parts ...[]byte) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	for q.err == nil && q.gathering.Len() > 0 && q.gathering.Len()+size > min(max(2*q.lastSize, minBatchLimit), maxBatchLimit) {
		if err := q.awaitChange(ctx); err != nil {
			return err
		}
	}
	if q.err != nil || size == 0 {
		return q.err
	}
	room := size
	if q.gathering == nil && q.draining {
		room = max(size, min(q.lastSize, maxBatchLimit)) // It is likely to get as large again.
	}
	q.gathering = q.gathering.Grow(room)
	for _, part := range parts {
		q.gathering.B = append(q.gathering.B, part...)
	}
	q.accepted += int64(size)
	if !q.draining {
		q.draining = true
		go q.drain()
	}
	return nil
}

func (q *queue) drain() {
	q.mu.Lock()
	defer q.mu.Unlock()
	for q.err == nil && q.gathering != nil {
		batch := q.gathering
		q.gathering, q.lastSize = nil, batch.Len()
		q.announceChange()
		q.mu.Unlock()
		err := q.deliver(q.ctx, batch.B)
		q.mu.Lock()
		if err == nil {
			q.delivered += int64(batch.Len())
		} else if q.err == nil {
			q.err = err
		}
		batch.Release()
	}
	q.draining = false
	q.announceChange()
}

// flush waits for the delivery of all that was added before it.
func (q *queue) flush(ctx context.Context) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	for target := q.accepted; q.err == nil && q.delivered < target; {
		if err := q.awaitChange(ctx); err != nil {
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
	q.gathering.Release()
	q.gathering, q.err = nil, os.ErrClosed
	q.cancel()
	q.announceChange()
	return err
}

// awaitChange and announceChange are called with mu held.
func (q *queue) awaitChange(ctx context.Context) error {
	if q.changed == nil {
		q.changed = make(chan struct{})
	}
	changed := q.changed
	q.mu.Unlock()
	defer q.mu.Lock()
	select {
	case <-changed:
		return nil
	case <-ctx.Done():
		return q.cluster.Interruption(ctx)
	}
}

func (q *queue) announceChange() {
	if q.changed != nil {
		close(q.changed)
		q.changed = nil
	}
}
