package pravega

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"reel/store"
	"reel/store/pravega/internal/segment"
)

// table implements store.Table.
type table struct {
	name    store.Name
	cluster *segment.Cluster
	segment *segment.Table
}

// OpenTable implements store.Store.
func (s *Store) OpenTable(ctx context.Context, name store.Name) (store.Table, error) {
	if err := name.Validate(); err != nil {
		return nil, err
	}
	t := &table{name: name, cluster: s.cluster, segment: s.cluster.Table(name)}
	// Reading any key shows whether the cluster is there, and admits this account.
	if _, err := t.Get(ctx, []byte{0}); err != nil && !errors.Is(err, store.ErrNotFound) {
		return nil, err
	}
	return t, nil
}

func (t *table) Get(ctx context.Context, key []byte) (entry store.Entry, err error) {
	err = t.retry(ctx, func() error {
		if !storable(key) {
			return store.ErrNotFound
		}
		entries, err := t.segment.Get(ctx, bytes.Clone(key))
		if err != nil {
			return err
		}
		if len(entries[0].Value) == 0 {
			return fmt.Errorf("key %.100q: %w", key, store.ErrNotFound)
		}
		entry = entries[0]
		return nil
	})
	return entry, err
}

func (t *table) Put(ctx context.Context, entries ...store.Entry) (versions []store.Version, err error) {
	for _, entry := range entries {
		if err := entry.Validate(); err != nil {
			return nil, t.named(err)
		}
	}
	if len(entries) == 0 {
		return nil, nil
	}
	err = t.change(ctx, func() error {
		versions, err = t.segment.Put(ctx, entries...)
		return err
	})
	return versions, err
}

func (t *table) Delete(ctx context.Context, key []byte, version store.Version) error {
	if !storable(key) {
		return t.named(fmt.Errorf("%w key of %d bytes", store.ErrInvalid, len(key)))
	}
	return t.change(ctx, func() error { return t.segment.Delete(ctx, key, version) })
}

func (t *table) Entries(ctx context.Context) (entries []store.Entry, err error) {
	err = t.retry(ctx, func() error {
		entries, err = t.segment.Entries(ctx)
		return err
	})
	entries = slices.DeleteFunc(entries, func(entry store.Entry) bool { return len(entry.Value) == 0 })
	slices.SortFunc(entries, func(a, b store.Entry) int { return bytes.Compare(a.Key, b.Key) })
	return entries, err
}

// change never reports a conflict that an earlier attempt of its own may have
// caused, since store.ErrConflict promises that nothing was stored.
func (t *table) change(ctx context.Context, attempt func() error) error {
	var doubt error
	err := t.retry(ctx, func() error {
		err := attempt()
		if errors.Is(err, store.ErrUnavailable) {
			doubt = err
		}
		return err
	})
	if doubt != nil && errors.Is(err, store.ErrConflict) {
		return t.named(fmt.Errorf("the change may or may not have been stored: %w", doubt))
	}
	return err
}

func (t *table) retry(ctx context.Context, attempt func() error) error {
	return t.named(t.cluster.Retry(ctx, attempt))
}

func (t *table) named(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("table %s: %w", t.name, err)
}

func storable(key []byte) bool { return len(key) > 0 && len(key) <= store.MaxKeySize }
