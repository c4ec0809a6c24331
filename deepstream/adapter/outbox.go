package adapter

import (
	"bytes"
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"reel/store"
)

const (
	// messageOverhead is what a message costs beside its payload, so that empty ones fill the buffer too.
	messageOverhead = 128
	// Readers see a message at once, but a trickle is made durable only this often, to spare the disk.
	commitInterval = 100 * time.Millisecond
	// busyBatch is the number of messages that are worth a commit of their own.
	busyBatch = 256
	// mostUnreported bounds the outcomes that wait behind a callback that does not return.
	mostUnreported = 1 << 20
)

// receipt says who wants to know a message's outcome: a waiting Send, or a callback.
type receipt struct {
	outcome chan<- error
	done    func(error)
}

type message struct {
	receipt
	topic   *topic
	payload []byte
	cost    int64
	err     error
}

type report struct {
	done func(error)
	err  error
}

// outbox stores messages in order on one goroutine, and calls back on another.
// nvmsgbroker sends while it holds a lock that its callback takes, so room in the
// buffer must never depend on a callback.
type outbox struct {
	settings   Settings
	room       *semaphore.Weighted
	messages   *mailbox[message]
	reports    *mailbox[report]
	unreported atomic.Int64
	// hurried counts the callers that wait for a commit.
	hurried atomic.Int64
	failed  atomic.Int64
	running sync.WaitGroup
}

func startOutbox(settings Settings) *outbox {
	o := &outbox{settings: settings, room: semaphore.NewWeighted(settings.MaxBuffer), messages: newMailbox[message](), reports: newMailbox[report]()}
	o.running.Go(o.deliver)
	o.running.Go(o.callBack)
	return o
}

func (o *outbox) add(to *topic, payload []byte, receipt receipt) error {
	if o.unreported.Load() >= mostUnreported {
		return fmt.Errorf("%d messages wait for a send callback to return", mostUnreported)
	}
	cost := min(int64(len(payload)+messageOverhead), o.settings.MaxBuffer)
	if !o.room.TryAcquire(cost) && o.awaitRoom(cost) != nil {
		return fmt.Errorf("%w: the buffer has been full for %v", store.ErrUnavailable, o.settings.Timeout)
	}
	if !o.messages.put(message{receipt: receipt, topic: to, payload: bytes.Clone(payload), cost: cost}) {
		o.room.Release(cost)
		return ErrDisconnected
	}
	return nil
}

func (o *outbox) awaitRoom(cost int64) error {
	o.hurried.Add(1)
	defer o.hurried.Add(-1)
	o.messages.wake()
	ctx, cancel := context.WithTimeout(context.Background(), o.settings.Timeout)
	defer cancel()
	return o.room.Acquire(ctx, cost)
}

func (o *outbox) deliver() {
	defer o.reports.close()
	var (
		written    []message
		lastCommit time.Time
	)
	for open := true; open; {
		var due <-chan time.Time
		if len(written) > 0 {
			due = time.After(commitInterval - time.Since(lastCommit))
		}
		var batch []message
		batch, open = o.messages.take(due)
		urgent := !open
		for _, m := range batch {
			m.err, m.payload = m.topic.write(m.payload), nil
			urgent = urgent || m.outcome != nil
			written = append(written, m)
		}
		urgent = urgent || o.hurried.Load() > 0 || len(written) >= busyBatch
		if len(written) > 0 && (urgent || time.Since(lastCommit) >= commitInterval) {
			o.commit(written)
			written, lastCommit = nil, time.Now()
		}
	}
}

func (o *outbox) commit(written []message) {
	var syncs sync.WaitGroup
	touched := map[*topic]bool{}
	for _, m := range written {
		if !touched[m.topic] {
			touched[m.topic] = true
			syncs.Go(m.topic.sync)
		}
	}
	syncs.Wait()
	var cost int64
	reports := make([]report, 0, len(written))
	for _, m := range written {
		if cost += m.cost; m.err == nil {
			m.err = m.topic.syncFailure
		}
		if m.err != nil {
			o.failed.Add(1)
		}
		if m.outcome != nil {
			m.outcome <- m.err
		} else if m.done != nil {
			reports = append(reports, report{m.done, m.err})
		}
	}
	o.unreported.Add(int64(len(reports)))
	o.reports.put(reports...)
	o.room.Release(cost)
}

func (o *outbox) callBack() {
	for open := true; open; {
		var reports []report
		reports, open = o.reports.take(nil)
		for _, r := range reports {
			r.done(r.err)
		}
		o.unreported.Add(-int64(len(reports)))
	}
}

func (o *outbox) close() error {
	before := o.failed.Load()
	o.messages.close()
	o.running.Wait()
	if lost := o.failed.Load() - before; lost > 0 {
		return fmt.Errorf("%d of the last messages could not be stored", lost)
	}
	return nil
}
