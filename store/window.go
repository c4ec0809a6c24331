package store

import (
	"context"
	"errors"
	"io"
	"sync"
)

const windowSize = 256 << 10

var windowBuffers = sync.Pool{New: func() any { return new([windowSize]byte) }}

// Window reads a byte stream forwards in large pieces, for one goroutine that
// parses it in small ones.
type Window struct {
	reader Reader
	pooled *[windowSize]byte
	held   []byte // the bytes from start on
	start  int64
}

// NewWindow reads through reader, and does not close it.
func NewWindow(reader Reader) *Window { return &Window{reader: reader} }

// Bytes returns size bytes at offset, valid until the next call. It waits for
// them as ReadAt does, and reads ahead no further than limit. If they would
// cross limit or a sealed end, it returns io.ErrUnexpectedEOF.
func (w *Window) Bytes(ctx context.Context, offset int64, size int, limit int64) ([]byte, error) {
	if offset+int64(size) > limit {
		return nil, io.ErrUnexpectedEOF
	}
	at := offset - w.start
	if at < 0 || at > int64(len(w.held)) {
		w.held, w.start, at = w.held[:0], offset, 0
	}
	if int(at)+size > cap(w.held) {
		w.slide(int(at), size)
		at = 0
	}
	for len(w.held) < int(at)+size {
		room := w.held[len(w.held):min(int64(cap(w.held)), limit-w.start)]
		n, err := w.reader.ReadAt(ctx, room, w.start+int64(len(w.held)))
		if errors.Is(err, io.EOF) && len(w.held) > int(at) {
			err = io.ErrUnexpectedEOF
		}
		if err != nil {
			return nil, err
		}
		w.held = w.held[:len(w.held)+n]
	}
	return w.held[at : int(at)+size : int(at)+size], nil
}

// slide drops the first n bytes, and makes room for size.
func (w *Window) slide(n, size int) {
	kept, buffer := w.held[n:], w.held[:0]
	if size > windowSize && size > cap(buffer) {
		buffer = make([]byte, 0, size+size/4)
	} else if cap(buffer) == 0 {
		w.pooled = windowBuffers.Get().(*[windowSize]byte)
		buffer = w.pooled[:0]
	}
	buffer = append(buffer, kept...)
	w.held, w.start = buffer, w.start+int64(n)
}

// Release gives the buffer back for reuse. The window may be used again.
func (w *Window) Release() {
	if w.pooled != nil {
		windowBuffers.Put(w.pooled)
	}
	w.pooled, w.held = nil, nil
}
