package segment

import (
	"context"
	"errors"

	"github.com/google/uuid"

	"reel/store"
	"reel/store/pravega/internal/wire"
)

// Appender appends exactly once, through outages of any length, for one goroutine.
//
// The segment durably keeps the number of each appender's last frame, so after
// a broken connection the appender asks whether the frame in doubt arrived.
// There is never a second frame in flight: one behind a refused frame could
// still be accepted, if a rival had written just as many bytes.
type Appender struct {
	segment *Segment
	id      uuid.UUID
	number  int64
	conn    *wire.Conn // where id is set up, or nil
}

func (s *Segment) NewAppender() *Appender { return &Appender{segment: s, id: uuid.New()} }

// Prepare makes one attempt to get ready, which shows whether this account may append.
func (a *Appender) Prepare(ctx context.Context) error {
	_, err := a.setUp(ctx)
	return err
}

// AppendAt fails with store.ErrFenced unless the segment ends at offset.
// Each attempt needs leave from permit, which is asked last, as connecting can take long.
func (a *Appender) AppendAt(ctx context.Context, offset int64, data []byte, permit func(context.Context) error) error {
	a.number++
	request := wire.AppendAt(a.id, a.number, offset, data)
	return a.segment.cluster.Persist(ctx, func() error { return a.attempt(ctx, request, permit) })
}

// AppendEvents stores count events, given with their headers.
func (a *Appender) AppendEvents(ctx context.Context, count int, data []byte) error {
	a.number += int64(count)
	request := wire.AppendEvents(a.id, a.number, count, data)
	always := func(context.Context) error { return nil }
	return a.segment.cluster.Persist(ctx, func() error { return a.attempt(ctx, request, always) })
}

func (a *Appender) attempt(ctx context.Context, request wire.Request, permit func(context.Context) error) error {
	if a.conn == nil || !a.conn.Alive() {
		if arrived, err := a.setUp(ctx); arrived || err != nil {
			return err
		}
	}
	if err := permit(ctx); err != nil {
		return err
	}
	// The store hangs up when the token of a set-up expires. This keeps the next one at hand.
	a.segment.writeToken.Peek()
	_, err := a.conn.Call(ctx, request)
	if err != nil {
		a.conn = nil
		a.segment.learnFrom(err, &a.segment.writeToken)
	}
	if errors.Is(err, store.ErrFenced) || errors.Is(err, store.ErrSealed) {
		// This very frame, sent on an earlier connection, may have got in just before.
		if arrived, err := a.setUp(ctx); arrived || err != nil {
			return err
		}
	}
	return err
}

// setUp reports whether the latest frame has arrived.
func (a *Appender) setUp(ctx context.Context) (bool, error) {
	token := &a.segment.writeToken
	conn, target, err := a.segment.connect(ctx, a.segment.appendLane, token)
	if err != nil {
		return false, err
	}
	reply, err := conn.Call(ctx, wire.SetupAppend(target, a.id))
	if err != nil {
		a.segment.learnFrom(err, token)
		return false, err
	}
	a.conn = conn
	return reply.LastEventNumber >= a.number, nil
}
