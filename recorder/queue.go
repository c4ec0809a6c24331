package recorder

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"reel/recorder/picture"
	"reel/video/fmp4"
)

type itemKind uint8

const (
	pictureItem itemKind = iota
	audioItem
	// endItem closes a run. The next picture is a key frame.
	endItem
)

// streamFormat never changes: another format is another pointer.
type streamFormat struct {
	video *picture.Format
	audio *fmp4.Audio
}

// item is what passes from the camera's goroutine to the store's.
type item struct {
	kind itemKind
	key  bool
	// restart starts a new run at this key frame.
	restart bool
	// time is TAI in video ticks. Step is a picture's likely duration in those, or an audio packet's samples.
	time, step int64
	format     *streamFormat
	data       *buffer
}

func (it *item) size() int {
	const overhead = 64
	if it.data == nil {
		return overhead
	}
	return overhead + cap(it.data.bytes)
}

// Budget bounds the memory that several recorders' buffers take together.
type Budget struct {
	limit int64
	used  atomic.Int64
}

// NewBudget allows that many bytes.
func NewBudget(bytes int64) *Budget { return &Budget{limit: bytes} }

// A recorder whose store keeps up is never made to pay for the others' backlog.
const guaranteedBuffer = 1 << 20

// queue holds the video that waits for the store. When it overflows, its oldest
// whole GOP goes, which keeps the rest decodable and the newest video.
type queue struct {
	limit  int64
	budget *Budget
	health *health
	ready  chan struct{}

	mutex sync.Mutex
	// items[first:] are waiting.
	items []item
	first int
	bytes int64
	// skipping drops what arrives until the next key frame.
	skipping bool
	closed   bool
	// yielding closes the queue at the next key frame, and repeating passes over what comes before that.
	yielding, repeating bool
}

func newQueue(limit int64, budget *Budget, health *health) *queue {
	if budget == nil {
		budget = NewBudget(limit)
	}
	return &queue{limit: limit, budget: budget, health: health, ready: make(chan struct{}, 1)}
}

// push takes over the items' buffers.
func (q *queue) push(items []item) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if q.first > len(q.items)/2 {
		q.items, q.first = slices.Delete(q.items, 0, q.first), 0
	}
	for _, it := range items {
		if !q.admits(&it) {
			it.data.release()
			continue
		}
		q.account(int64(it.size()))
		if q.skipping && !it.key {
			q.drop(it)
			continue
		}
		it.restart, q.skipping = it.restart || q.skipping, false
		q.items = append(q.items, it)
		for q.overflows() && len(q.items)-q.first > 1 {
			q.dropOldestGOP()
		}
	}
	q.signal()
}

func (q *queue) overflows() bool {
	return q.bytes > q.limit || q.bytes > guaranteedBuffer && q.budget.used.Load() > q.budget.limit
}

// dropOldestGOP spares the GOP that is being written while there is a later one.
// If only the GOP that is arriving is left, the rest of that is dropped too.
func (q *queue) dropOldestGOP() {
	waiting := q.items[q.first:]
	begin, end := max(0, slices.IndexFunc(waiting, isKey)), len(waiting)
	if next := slices.IndexFunc(waiting[begin+1:], isKey); next >= 0 {
		end = begin + 1 + next
	} else if begin > 0 {
		begin, end = 0, begin
	}
	if q.skipping = end == len(waiting); !q.skipping {
		waiting[end].restart = true
	}
	for _, it := range waiting[begin:end] {
		q.drop(it)
	}
	q.items = slices.Delete(q.items, q.first+begin, q.first+end)
}

func (q *queue) drop(it item) {
	q.account(-int64(it.size()))
	if it.data.release(); it.kind == pictureItem {
		q.health.lose(BufferOverflow, 1)
	}
}

func (q *queue) account(bytes int64) {
	q.bytes += bytes
	q.budget.used.Add(bytes)
}

func (q *queue) signal() {
	select {
	case q.ready <- struct{}{}:
	default:
	}
}

// await reports false once the queue is closed and empty, or ctx has ended.
func (q *queue) await(ctx context.Context) bool {
	for ctx.Err() == nil {
		q.mutex.Lock()
		waiting, closed := q.first < len(q.items), q.closed
		q.mutex.Unlock()
		if waiting || closed {
			return waiting
		}
		<-q.ready // closing signals too, and comes before ctx ends
	}
	return false
}

// nextIs tests the oldest item, if there is one.
func (q *queue) nextIs(test func(*item) bool) bool {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	return q.first < len(q.items) && test(&q.items[q.first])
}

// pop hands over the oldest item and its buffer, if overflow has left one.
func (q *queue) pop() (it item, found bool) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if q.first == len(q.items) {
		return it, false
	}
	it, q.items[q.first] = q.items[q.first], item{}
	q.first++
	q.account(-int64(it.size()))
	return it, true
}

// putBack undoes pop for a key frame that could not be stored, so that its GOP is not lost with it.
func (q *queue) putBack(key item) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	// After an overflow meanwhile, what follows starts with a key frame of its own.
	q.items = slices.Insert(q.items, q.first, key)
	q.account(int64(key.size()))
}

func (q *queue) close() {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	q.closed = true
	q.signal()
}

// state says whether the camera has stopped, and whether any picture still waits.
func (q *queue) state() (closed, empty bool) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	return q.closed, !slices.ContainsFunc(q.items[q.first:], func(it item) bool { return it.kind == pictureItem })
}

// discard counts what could not be stored as lost.
func (q *queue) discard() {
	for it, found := q.pop(); found; it, found = q.pop() {
		if it.data.release(); it.kind == pictureItem {
			q.health.lose(StoreFailure, 1)
		}
	}
}

func (q *queue) size() int64 {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	return q.bytes
}
