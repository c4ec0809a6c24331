package video

import (
	"context"
	"errors"
	"fmt"
	"io"

	"reel/store"
)

// Cursor reads frames in stored order, from one goroutine.
type Cursor struct {
	name        store.Name
	window      *store.Window
	offset, end int64
}

// Next returns a frame whose payload is valid, and may be altered, until the next
// call. It returns io.EOF at the end, a *store.TruncatedError if retention has
// overtaken the cursor, and store.ErrCorrupt for what is not a whole frame. An
// error leaves the cursor where it was.
func (c *Cursor) Next(ctx context.Context) (Frame, error) {
	if c.offset >= c.end {
		return Frame{}, io.EOF
	}
	frame, err := c.read(ctx)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = store.StreamError(c.name, fmt.Errorf("%w at offset %d: %w", store.ErrCorrupt, c.offset, ErrTornFrame))
	}
	if err != nil {
		return Frame{}, err
	}
	c.offset = frame.End
	return frame, nil
}

func (c *Cursor) read(ctx context.Context) (Frame, error) {
	header, err := c.window.Bytes(ctx, c.offset, HeaderSize, c.end)
	if err != nil {
		return Frame{}, err
	}
	frame, err := parseHeader([HeaderSize]byte(header), c.offset)
	if err != nil {
		return Frame{}, store.StreamError(c.name, err)
	}
	whole, err := c.window.Bytes(ctx, c.offset, int(frame.End-c.offset), c.end)
	if err != nil {
		return Frame{}, err
	}
	frame.Payload = whole[HeaderSize:]
	return frame, nil
}

// Offset is where the next frame starts.
func (c *Cursor) Offset() int64 { return c.offset }

// SkipTo moves forward to a frame's first byte.
func (c *Cursor) SkipTo(offset int64) { c.offset = offset }

// Close gives the cursor's buffer back.
func (c *Cursor) Close() { c.window.Release() }
