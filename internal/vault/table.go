package vault

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"

	"github.com/google/renameio/v2"

	"reel/store"
)

const (
	// Every change also replaces the value under revisionKey, on condition that it is as it was
	// read. So changes are serial across servers, and one Get shows whether anything is new.
	revisionKey = ".revision"
	// A deletion is first stored as this value, because only a Put can be atomic with the revision.
	tombstone = "-"
)

// Place is where an appliance's tables are.
type Place struct {
	Store store.Store
	Scope string
	Key   *Key
	// Folder, outside the store, has an encrypted copy of each table, to start from while the store is away.
	Folder string
	Logger *slog.Logger
}

// Table is a map of T, stored as encrypted JSON and read from memory. It is safe for concurrent use.
type Table[T any] struct {
	place    Place
	name     string
	onChange func()
	current  atomic.Pointer[snapshot[T]]

	// turn is a lock that can be given up on. It guards what follows.
	turn   chan struct{}
	stored store.Table
}

type snapshot[T any] struct {
	sealed map[string][]byte
	values map[string]*T
}

// Open starts from the copy, and does not contact the store. onChange is called after each change, in order.
func Open[T any](place Place, name string, onChange func()) *Table[T] {
	t := &Table[T]{place: place, name: name, onChange: onChange, turn: make(chan struct{}, 1)}
	sealed := map[string][]byte{}
	text, err := os.ReadFile(t.copyPath())
	if err == nil {
		err = json.Unmarshal(text, &sealed)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		place.Logger.Warn("the local copy of the "+name+" is unusable; waiting for the store", "error", err)
		sealed = map[string][]byte{}
	}
	t.current.Store(&snapshot[T]{})
	t.current.Store(t.unseal(sealed))
	return t
}

func (t *Table[T]) copyPath() string { return filepath.Join(t.place.Folder, t.name+".json") }

// Values is the content as last seen. Nobody may change it.
func (t *Table[T]) Values() map[string]*T { return t.current.Load().values }

// Unreadable lists the entries that were stored under another key.
func (t *Table[T]) Unreadable() (keys []string) {
	current := t.current.Load()
	for key := range current.sealed {
		if key != revisionKey && current.values[key] == nil {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

// Refresh picks up what other servers have changed.
func (t *Table[T]) Refresh(ctx context.Context) error { return t.Update(ctx, nil) }

// Update stores all the changes that decide returns, or none. A nil value deletes.
// decide sees the latest content, and runs again if another server gets in between.
func (t *Table[T]) Update(ctx context.Context, decide func(values map[string]*T) (map[string]*T, error)) error {
	select {
	case t.turn <- struct{}{}:
		defer func() { <-t.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	for {
		version, err := t.load(ctx)
		if errors.Is(err, store.ErrConflict) {
			continue
		}
		if err != nil || decide == nil {
			return err
		}
		changes, err := decide(t.Values())
		if err != nil || len(changes) == 0 {
			return err
		}
		sealed := map[string][]byte{}
		for key, value := range changes {
			if sealed[key] = []byte(tombstone); value != nil {
				plain, err := json.Marshal(value)
				if err != nil {
					return err
				}
				sealed[key] = t.place.Key.Seal(t.name+"/"+key, plain)
			}
		}
		if _, err = t.commit(ctx, version, sealed); !errors.Is(err, store.ErrConflict) {
			return err
		}
	}
}

// load brings the snapshot up to date, and returns the revision's version.
func (t *Table[T]) load(ctx context.Context) (_ store.Version, err error) {
	if t.stored == nil {
		if t.stored, err = t.place.Store.OpenTable(ctx, store.Name{Scope: t.place.Scope, Stream: t.name}); err != nil {
			return 0, err
		}
	}
	known := t.current.Load().sealed
	revision, err := t.stored.Get(ctx, []byte(revisionKey))
	switch {
	case errors.Is(err, store.ErrNotFound) && len(known) == 0:
		return store.Absent, nil
	case errors.Is(err, store.ErrNotFound):
		t.place.Logger.Warn("the store has lost its " + t.name + "; restoring them from the local copy")
		return t.commit(ctx, store.Absent, known)
	case err != nil || string(revision.Value) == string(known[revisionKey]):
		return revision.Version, err
	}
	entries, err := t.stored.Entries(ctx)
	if err != nil {
		return 0, err
	}
	sealed := map[string][]byte{}
	for _, entry := range entries {
		sealed[string(entry.Key)] = entry.Value
	}
	// A listing is not atomic. Under the earlier revision, one that a change overlapped is soon read again.
	sealed[revisionKey] = revision.Value
	t.publish(sealed)
	return revision.Version, nil
}

func (t *Table[T]) commit(ctx context.Context, version store.Version, changes map[string][]byte) (store.Version, error) {
	entries := []store.Entry{{Key: []byte(revisionKey), Value: []byte(rand.Text()), Version: version}}
	for key, value := range changes {
		if key != revisionKey {
			entries = append(entries, store.Entry{Key: []byte(key), Value: value, Version: store.AnyVersion})
		}
	}
	versions, err := t.stored.Put(ctx, entries...)
	if err != nil {
		return 0, err
	}
	sealed := maps.Clone(t.current.Load().sealed)
	for i, entry := range entries {
		if sealed[string(entry.Key)] = entry.Value; string(entry.Value) == tombstone {
			_ = t.stored.Delete(ctx, entry.Key, versions[i]) // a tombstone that stays does no harm
		}
	}
	t.publish(sealed)
	return versions[0], nil
}

func (t *Table[T]) publish(sealed map[string][]byte) {
	maps.DeleteFunc(sealed, func(_ string, value []byte) bool { return string(value) == tombstone })
	t.current.Store(t.unseal(sealed))
	if t.onChange != nil {
		t.onChange()
	}
	text, err := json.Marshal(sealed)
	if err = cmp.Or(err, os.MkdirAll(t.place.Folder, 0o700)); err == nil {
		err = renameio.WriteFile(t.copyPath(), text, 0o600)
	}
	if err != nil {
		t.place.Logger.Warn("cannot keep a local copy of the "+t.name, "error", err)
	}
}

// unseal keeps the very same value for an entry that has not changed.
func (t *Table[T]) unseal(sealed map[string][]byte) *snapshot[T] {
	former, next := t.current.Load(), &snapshot[T]{sealed: sealed, values: map[string]*T{}}
	for key, content := range sealed {
		if value := former.values[key]; value != nil && string(former.sealed[key]) == string(content) {
			next.values[key] = value
		} else if plain, err := t.place.Key.Open(t.name+"/"+key, content); err == nil {
			if value := new(T); json.Unmarshal(plain, value) == nil {
				next.values[key] = value
			}
		}
	}
	return next
}
