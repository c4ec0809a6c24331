package store

import (
	"context"
	"encoding/binary"
	"fmt"
)

// An event is stored as i32 0, i32 length and its bytes, all big-endian.
const (
	EventHeaderSize = 8
	MaxEventSize    = MaxAppend - EventHeaderSize
)

// EventWriter is one of the many writers of an event stream. It is safe for
// concurrent use, and blocks and fails as a Writer does.
type EventWriter interface {
	// Write adds one event and does not keep it. Events of one writer that share a
	// routing key are read in the order written.
	Write(ctx context.Context, routingKey string, event []byte) error
	// Sync waits until all events so far are durable.
	Sync(ctx context.Context) error
	// Close syncs and releases the writer.
	Close(ctx context.Context) error
}

// Position is a place between events: an offset for each unfinished segment.
type Position map[int64]int64

// EventReadOptions says which part of an event stream to read.
type EventReadOptions struct {
	// From is a Position that a reader of this stream gave, or nil for the head.
	From Position
	// Follow waits for new events, rather than ending at those already stored.
	Follow bool
}

// EventReader reads every segment of an event stream, from one goroutine.
type EventReader interface {
	// Next returns an event that the caller may keep, or io.EOF at the end. After
	// its context ends it may be called again, and no event is lost.
	Next(ctx context.Context) ([]byte, error)
	// Position is the place just after the last event returned.
	Position() Position
	Close() error
}

// EventHeader returns the header of an event of the given size.
func EventHeader(size int) (header [EventHeaderSize]byte, err error) {
	if size > MaxEventSize {
		return header, fmt.Errorf("an event of %d bytes is %w (at most %d)", size, ErrTooLarge, MaxEventSize)
	}
	binary.BigEndian.PutUint32(header[4:], uint32(size))
	return header, nil
}

// ParseEventHeader returns the size of the event that header introduces.
// Pravega's own clients write events of up to MaxAppend bytes, so those pass.
func ParseEventHeader(header [EventHeaderSize]byte) (int, error) {
	typeCode, size := binary.BigEndian.Uint32(header[:]), binary.BigEndian.Uint32(header[4:])
	if typeCode != 0 || size > MaxAppend {
		return 0, fmt.Errorf("%w: %x is not an event header", ErrCorrupt, header)
	}
	return int(size), nil
}
