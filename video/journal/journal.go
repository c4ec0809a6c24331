// Package journal is a recording's event stream: it takes events exactly once,
// together with the state of their writer.
//
// A commit first puts the state and the events into a table, in one entry, and
// then appends the events. Whoever opens the journal next appends those that the
// stream lacks. So nothing depends on a model giving the same answer twice.
package journal

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/fxamacker/cbor/v2"

	"reel/store"
	"reel/video"
)

// mostUnsynced bounds the events that one entry carries over from earlier commits.
const mostUnsynced = 128 << 10

// entry is what the table holds for a stream.
type entry struct {
	State []byte
	// Outbox is the events that belong at Offset and may not be durable, each with its header.
	Offset int64
	Outbox [][]byte
}

// Journal is the only writer of its stream, and is used from one goroutine.
// After a failure it must be closed, and opened again.
type Journal struct {
	table   store.Table
	key     []byte
	version store.Version
	writer  store.Writer
	entry   entry
	failure error
}

func openTable(ctx context.Context, st store.Store, stream store.Name) (store.Table, []byte, error) {
	table, err := st.OpenTable(ctx, store.Name{Scope: stream.Scope, Stream: "reel-detector"})
	return table, []byte(stream.Stream), err
}

// Open completes the last commit. A missing stream is made with the tags, and has no state.
func Open(ctx context.Context, st store.Store, stream store.Name, tags []string) (j *Journal, err error) {
	j = &Journal{version: store.Absent}
	if j.table, j.key, err = openTable(ctx, st, stream); err != nil {
		return nil, err
	}
	if err := j.prepare(ctx, st, stream, tags); err != nil {
		return nil, err
	}
	if j.writer, err = st.OpenWriter(ctx, stream); err != nil {
		return nil, err
	}
	if err := j.recover(ctx, st, stream); err != nil {
		return nil, errors.Join(err, j.Close(ctx))
	}
	return j, nil
}

func (j *Journal) prepare(ctx context.Context, st store.Store, stream store.Name, tags []string) error {
	if err := video.ValidateName(stream); err != nil {
		return err
	}
	present, err := st.Tags(ctx, stream)
	if slices.Contains(present, video.Tag) {
		return fmt.Errorf("%w stream for events: %s is a recording", store.ErrInvalid, stream)
	}
	if !errors.Is(err, store.ErrNotFound) {
		return err
	}
	if err := j.table.Delete(ctx, j.key, store.AnyVersion); err != nil {
		return err
	}
	return st.CreateStream(ctx, stream, store.StreamConfig{Tags: tags})
}

func (j *Journal) recover(ctx context.Context, st store.Store, stream store.Name) error {
	stored, err := j.table.Get(ctx, j.key)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	var last entry
	if err := cbor.Unmarshal(stored.Value, &last); err != nil {
		return store.StreamError(stream, fmt.Errorf("%w in its checkpoint: %w", store.ErrCorrupt, err))
	}
	if j.version = stored.Version; last.Offset > j.writer.Offset() {
		return nil // it speaks of an earlier stream of this name
	}
	missing, err := missingFrom(ctx, st, stream, last)
	if err != nil {
		return err
	}
	if err := j.writer.Sync(ctx); err != nil {
		return err
	}
	if j.entry.State = last.State; len(missing) == 0 {
		return nil
	}
	return j.commit(ctx, last.State, missing)
}

// missingFrom compares bytes, not only lengths, as another program may have written to the stream since.
func missingFrom(ctx context.Context, st store.Store, stream store.Name, last entry) ([][]byte, error) {
	reader, err := st.OpenReader(ctx, stream)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	info, err := reader.Info(ctx)
	if err != nil {
		return nil, err
	}
	window := store.NewWindow(reader)
	defer window.Release()
	offset := last.Offset
	for i, event := range last.Outbox {
		if offset+int64(len(event)) > info.Tail {
			return last.Outbox[i:], nil
		}
		if offset >= info.Head {
			if stored, err := window.Bytes(ctx, offset, len(event), info.Tail); err != nil || !bytes.Equal(stored, event) {
				return last.Outbox[i:], err
			}
		}
		offset += int64(len(event))
	}
	return nil, nil
}

// State is that of the last commit, or nil.
func (j *Journal) State() []byte { return j.entry.State }

// Commit stores a state and the events that led to it: all of that, or none.
func (j *Journal) Commit(ctx context.Context, state []byte, events [][]byte) error {
	framed := make([][]byte, len(events))
	for i, event := range events {
		header, err := store.EventHeader(len(event))
		if err != nil {
			return err
		}
		framed[i] = append(header[:], event...)
	}
	if j.failure == nil {
		j.failure = j.commit(ctx, state, framed)
	}
	return j.failure
}

func (j *Journal) commit(ctx context.Context, state []byte, framed [][]byte) error {
	if j.writer.Offset()-j.writer.Durable() > mostUnsynced {
		if err := j.writer.Sync(ctx); err != nil {
			return err
		}
	}
	offset, durable, carried := j.writer.Offset(), j.writer.Durable(), len(j.entry.Outbox)
	for ; carried > 0 && offset > durable; carried-- {
		offset -= int64(len(j.entry.Outbox[carried-1]))
	}
	next := entry{State: state, Offset: offset, Outbox: slices.Concat(j.entry.Outbox[carried:], framed)}
	value, err := cbor.Marshal(next)
	if err != nil {
		return err
	}
	versions, err := j.table.Put(ctx, store.Entry{Key: j.key, Value: value, Version: j.version})
	if err != nil {
		return err
	}
	if j.entry, j.version = next, versions[0]; len(framed) == 0 {
		return nil
	}
	return j.writer.Append(ctx, bytes.Join(framed, nil))
}

// Close gives the stream up.
func (j *Journal) Close(ctx context.Context) error { return j.writer.Close(ctx) }

// Delete removes a stream and its writer's state.
func Delete(ctx context.Context, st store.Store, stream store.Name) error {
	if err := st.DeleteStream(ctx, stream); err != nil {
		return err
	}
	table, key, err := openTable(ctx, st, stream)
	if err != nil {
		return err
	}
	return table.Delete(ctx, key, store.AnyVersion)
}
