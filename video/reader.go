package video

import (
	"context"
	"errors"
	"math"
	"sync"

	"reel/index"
	"reel/store"
)

// Follow, as the end of a range of frames, waits at the tail until the recording is sealed.
const Follow int64 = math.MaxInt64

// Reader reads one recording, while it is written and truncated. It is safe for
// concurrent use, and never creates or changes a stream.
type Reader struct {
	store store.Store
	name  store.Name
	data  store.Reader

	mutex      sync.Mutex
	companions map[store.Name]store.Reader
	tail       tailScan

	deriving sync.Mutex
	derived  derivedRuns
}

// OpenReader fails with store.ErrNotFound if there is no such recording.
func OpenReader(ctx context.Context, st store.Store, name store.Name) (*Reader, error) {
	data, err := st.OpenReader(ctx, name)
	if err != nil {
		return nil, err
	}
	return &Reader{store: st, name: name, data: data, companions: map[store.Name]store.Reader{}}, nil
}

// Name is the recording's name.
func (r *Reader) Name() store.Name { return r.name }

// Info is the extent of the data stream.
func (r *Reader) Info(ctx context.Context) (store.Info, error) { return r.data.Info(ctx) }

// Recording reports whether a Writer has the recording open.
func (r *Reader) Recording(ctx context.Context) (bool, error) { return r.store.Owned(ctx, r.name) }

// Close ends the reader's views and cursors.
func (r *Reader) Close() error {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	err := r.data.Close()
	for _, companion := range r.companions {
		err = errors.Join(err, companion.Close())
	}
	r.companions = nil
	return err
}

// companion opens the index or the list of runs when it is first needed.
func (r *Reader) companion(ctx context.Context, name store.Name) (store.Reader, store.Info, error) {
	r.mutex.Lock()
	reader, err := r.companions[name], error(nil)
	if r.companions == nil {
		err = store.StreamError(r.name, errClosed)
	} else if reader == nil {
		if reader, err = r.store.OpenReader(ctx, name); err == nil {
			r.companions[name] = reader
		}
	}
	r.mutex.Unlock()
	if err != nil {
		return nil, store.Info{}, err
	}
	info, err := reader.Info(ctx)
	return reader, info, err
}

// AwaitRecord waits until the index holds the record with that number. It
// returns io.EOF if the recording is sealed without it.
func (r *Reader) AwaitRecord(ctx context.Context, number int64) error {
	reader, _, err := r.companion(ctx, IndexName(r.name))
	if err != nil {
		return err
	}
	var last [1]byte
	_, err = reader.ReadAt(ctx, last[:], (number+1)*index.RecordSize-1)
	if store.IsTruncated(err) {
		return nil
	}
	return err
}

// Frames reads the frames from one offset up to another, or up to Follow.
func (r *Reader) Frames(begin, end int64) *Cursor {
	return &Cursor{name: r.name, window: store.NewWindow(r.data), offset: begin, end: end}
}

// FrameAt reads one frame, and no more than that, into a payload that the caller may keep.
func (r *Reader) FrameAt(ctx context.Context, offset int64) (Frame, error) {
	return r.FrameStart(ctx, offset, MaxPayloadSize)
}

// FrameStart is FrameAt with at most size bytes of the payload.
func (r *Reader) FrameStart(ctx context.Context, offset int64, size int) (Frame, error) {
	var header [HeaderSize]byte
	if err := store.ReadFull(ctx, r.data, header[:], offset); err != nil {
		return Frame{}, err
	}
	frame, err := parseHeader(header, offset)
	if err != nil {
		return Frame{}, store.StreamError(r.name, err)
	}
	frame.Payload = make([]byte, min(int64(size), frame.End-offset-HeaderSize))
	return frame, store.ReadFull(ctx, r.data, frame.Payload, offset+HeaderSize)
}
