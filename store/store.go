// Package store defines what Reel keeps its data in: byte streams, event
// streams and tables. Package local implements it on a folder, package pravega
// on a cluster, and package storetest holds both to the same behaviour.
package store

import "context"

// MaxAppend is the most that one append may hold, an event's header included.
const MaxAppend = 8 << 20

// Store is safe for concurrent use, also by several processes.
//
// A stream is used either as a byte stream (one owner, who appends raw bytes)
// or as an event stream (many writers). Opening a stream never creates it.
type Store interface {
	Catalog

	// OpenWriter takes ownership of a byte stream. It fails with ErrOwned while
	// another writer, in any process, is alive, and leaves that writer unharmed.
	OpenWriter(ctx context.Context, name Name) (Writer, error)
	// Owned reports whether a live Writer holds the stream.
	Owned(ctx context.Context, name Name) (bool, error)
	// OpenReader reads the stored bytes of any stream with one segment.
	OpenReader(ctx context.Context, name Name) (Reader, error)
	// Truncate durably drops the bytes below head; it needs no ownership and
	// shifts no offset. A head below the present one changes nothing, and one
	// past the tail fails with ErrOutOfRange.
	Truncate(ctx context.Context, name Name, head int64) error

	OpenEventWriter(ctx context.Context, name Name) (EventWriter, error)
	OpenEventReader(ctx context.Context, name Name, options EventReadOptions) (EventReader, error)

	// OpenTable opens a table, which is empty at first. Tables appear in no
	// listing and do not depend on their scope's existence.
	OpenTable(ctx context.Context, name Name) (Table, error)

	// Close releases the store. Close its writers and readers first.
	Close() error
}

// Catalog manages the names in a store. Listings are sorted.
type Catalog interface {
	// CreateScope succeeds if the scope already exists.
	CreateScope(ctx context.Context, scope string) error
	// DeleteScope fails with ErrNotEmpty while the scope has streams.
	DeleteScope(ctx context.Context, scope string) error
	Scopes(ctx context.Context) ([]string, error)

	// CreateStream fails with ErrNotFound if the scope is missing. It succeeds,
	// and changes nothing, if the stream already exists.
	CreateStream(ctx context.Context, name Name, config StreamConfig) error
	// Streams lists the streams of a scope that carry tag, or all if tag is empty.
	Streams(ctx context.Context, scope, tag string) ([]string, error)
	Tags(ctx context.Context, name Name) ([]string, error)
	SetTags(ctx context.Context, name Name, tags []string) error
	// Seal durably ends a stream for every writer. Sealing twice succeeds.
	Seal(ctx context.Context, name Name) error
	// DeleteStream removes a stream, sealed or not. Its open writers and readers fail.
	DeleteStream(ctx context.Context, name Name) error
}

// StreamConfig describes a new stream.
type StreamConfig struct {
	Tags []string
	// Segments spreads an event stream's routing keys over several segments
	// where the store scales that way. Zero means one, as byte streams need.
	Segments int
}
