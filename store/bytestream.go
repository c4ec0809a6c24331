package store

import (
	"context"
	"errors"
	"io"
)

// Info is a byte stream's extent, with Head <= Durable <= Tail.
type Info struct {
	// Head is the first offset that has not been truncated.
	Head int64
	// Tail is the visible length: readers see it, and it outlives the writer's process.
	Tail int64
	// Durable is the length that outlives a power cut.
	Durable int64
	Sealed  bool
}

// Writer is the owner of a byte stream. One goroutine uses it at a time, but
// Durable and Sync may be called from any.
//
// While a remote store is away, calls block until it returns or their context
// ends. After any other failure the Writer is of no further use: close it and
// open another, whose Offset says what was stored.
type Writer interface {
	// Append adds the parts as one unit: readers and crashes see all or none of
	// it. It does not keep the parts. The bytes become visible without delay, and
	// durable within about a second, with no further call.
	Append(ctx context.Context, parts ...[]byte) error
	// Offset is where the next append will start.
	Offset() int64
	// Flush waits until all appends so far are visible.
	Flush(ctx context.Context) error
	// Sync waits until all appends so far are durable.
	Sync(ctx context.Context) error
	// Durable is the durable length as far as it is known, without waiting.
	Durable() int64
	// Rewind drops the bytes from tail on. It mends a stream that a power cut left
	// ahead of another that it describes. A store whose visible bytes are always
	// durable has no such need, and returns errors.ErrUnsupported.
	Rewind(ctx context.Context, tail int64) error
	// Close syncs, then gives up ownership even if that failed.
	Close(ctx context.Context) error
}

// Reader reads a byte stream. It is safe for concurrent use.
type Reader interface {
	// ReadAt reads at least one byte, and perhaps fewer than len(p). At or past
	// the tail it waits for data, or returns io.EOF if the stream is sealed.
	// Below the head it returns a *TruncatedError.
	ReadAt(ctx context.Context, p []byte, offset int64) (int, error)
	Info(ctx context.Context) (Info, error)
	Close() error
}

// ReadFull fills p from offset, waiting at the tail as ReadAt does. It returns
// io.ErrUnexpectedEOF if a sealed stream ends inside p.
func ReadFull(ctx context.Context, r Reader, p []byte, offset int64) error {
	for done := 0; done < len(p); {
		n, err := r.ReadAt(ctx, p[done:], offset+int64(done))
		if done > 0 && errors.Is(err, io.EOF) {
			return io.ErrUnexpectedEOF
		}
		if err != nil {
			return err
		}
		done += n
	}
	return nil
}
