package segment

import (
	"context"
	"errors"
	"fmt"

	"reel/store"
	"reel/store/pravega/internal/wire"
)

const pageSize = 1000

// Table is a table segment, named as Pravega's Rust client names it. The first
// Put creates it, so a read-only account can read one that was never written.
// Each method makes one attempt.
type Table struct{ segment *Segment }

func (c *Cluster) Table(name store.Name) *Table {
	name.Stream += "_kvtable"
	return &Table{c.Segment(name, 0)}
}

// Get answers in the order of keys. An absent key has no value and the version store.Absent.
func (t *Table) Get(ctx context.Context, keys ...[]byte) ([]store.Entry, error) {
	reply, err := t.read(ctx, func(target wire.Target) wire.Request { return wire.GetEntries(target, keys) })
	if errors.Is(err, store.ErrNotFound) {
		reply.Entries = make([]store.Entry, len(keys))
		for i := range keys {
			reply.Entries[i].Version = store.Absent
		}
	} else if err != nil {
		return nil, err
	}
	if len(reply.Entries) != len(keys) {
		return nil, fmt.Errorf("%w: %d entries came back for %d keys", store.ErrCorrupt, len(reply.Entries), len(keys))
	}
	for i, key := range keys {
		reply.Entries[i].Key = key
	}
	return reply.Entries, nil
}

func (t *Table) Put(ctx context.Context, entries ...store.Entry) ([]store.Version, error) {
	put := func(target wire.Target) wire.Request { return wire.PutEntries(target, entries) }
	reply, err := t.write(ctx, put)
	if errors.Is(err, store.ErrNotFound) {
		if _, err = t.write(ctx, wire.CreateTable); err == nil || errors.Is(err, wire.ErrExists) {
			reply, err = t.write(ctx, put)
		}
	}
	if err == nil && len(reply.Versions) != len(entries) {
		err = fmt.Errorf("%w: %d versions came back for %d entries", store.ErrCorrupt, len(reply.Versions), len(entries))
	}
	return reply.Versions, err
}

func (t *Table) Delete(ctx context.Context, key []byte, version store.Version) error {
	_, err := t.write(ctx, func(target wire.Target) wire.Request { return wire.RemoveKey(target, key, version) })
	if !errors.Is(err, store.ErrNotFound) {
		return err
	}
	if version >= 0 {
		return store.ErrConflict
	}
	return nil
}

// Entries lists in no order.
func (t *Table) Entries(ctx context.Context) (entries []store.Entry, err error) {
	for page := (wire.Reply{}); ; entries = append(entries, page.Entries...) {
		after := page.Continuation
		page, err = t.read(ctx, func(target wire.Target) wire.Request { return wire.ListEntries(target, pageSize, after) })
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return nil, err
		}
		if len(page.Entries) == 0 {
			return entries, nil
		}
	}
}

func (t *Table) read(ctx context.Context, request func(wire.Target) wire.Request) (wire.Reply, error) {
	return t.segment.call(ctx, controlLane, &t.segment.readToken, request)
}

func (t *Table) write(ctx context.Context, request func(wire.Target) wire.Request) (wire.Reply, error) {
	return t.segment.call(ctx, controlLane, &t.segment.writeToken, request)
}
