package store

import (
	"context"
	"fmt"
	"math"
)

// Version identifies one write of a key. Stored versions are zero or more.
type Version int64

// The conditions of a write, besides a version that was read.
const (
	AnyVersion Version = math.MinInt64
	Absent     Version = -1
)

// The limits of a table entry, which are Pravega's.
const (
	MaxKeySize   = 8192
	MaxValueSize = 1_040_384
)

// Entry is a key with its value. In a Put, Version is the condition.
type Entry struct {
	Key, Value []byte
	Version    Version
}

// Table is a small durable map with compare-and-swap across processes. It is
// safe for concurrent use.
type Table interface {
	// Get fails with ErrNotFound if the key is absent.
	Get(ctx context.Context, key []byte) (Entry, error)
	// Put stores all entries and returns their new versions, or stores none and
	// fails with ErrConflict if a condition does not hold.
	Put(ctx context.Context, entries ...Entry) ([]Version, error)
	// Delete fails with ErrConflict unless the key has the version. With
	// AnyVersion it succeeds on an absent key too.
	Delete(ctx context.Context, key []byte, version Version) error
	// Entries returns the whole table, sorted by key.
	Entries(ctx context.Context) ([]Entry, error)
}

// Validate checks the entry's sizes. Neither key nor value may be empty, as
// Pravega's clients take an empty one for a missing one.
func (e Entry) Validate() error {
	if len(e.Key) == 0 || len(e.Value) == 0 {
		return fmt.Errorf("%w table entry: the key or the value is empty", ErrInvalid)
	}
	if len(e.Key) > MaxKeySize || len(e.Value) > MaxValueSize {
		return fmt.Errorf("a table entry with a key of %d and a value of %d bytes is %w (at most %d and %d)",
			len(e.Key), len(e.Value), ErrTooLarge, MaxKeySize, MaxValueSize)
	}
	return nil
}
