package local

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"reel/store"
)

// recover makes the files agree with the state, whatever ended the last writer.
func (w *writer) recover() error {
	e, err := w.extent()
	if err != nil {
		return err
	}
	if e.Sealed {
		return store.ErrSealed
	}
	// Chunks fall short of the tail if the disk went away while the kernel lived on.
	tail, err := w.storedEnd(e.Head, e.Tail)
	if err != nil {
		return err
	}
	if tail < e.Tail {
		tail = min(tail, e.Durable)
	}
	if err := w.cutBack(tail); err != nil {
		return err
	}
	return w.rewrite(w.durable.Load(), tail)
}

// Rewind implements store.Writer.
func (w *writer) Rewind(_ context.Context, tail int64) error {
	e, err := w.extent()
	if err == nil && (tail < e.Head || tail > e.Tail) {
		err = fmt.Errorf("%w rewind to %d: the stream holds %d to %d", store.ErrInvalid, tail, e.Head, e.Tail)
	}
	if err == nil {
		err = w.cutBack(tail)
		w.appendFailure = store.StreamError(w.name, err)
	}
	return store.StreamError(w.name, err)
}

// cutBack lowers the state first, so that it never vouches for bytes that are gone.
func (w *writer) cutBack(tail int64) error {
	w.committing.Lock()
	defer w.committing.Unlock()
	var lowered bool
	err := w.state.access(func(words *stateWords) {
		if lowered = words.durable.Load() > tail; lowered {
			words.durable.Store(tail)
			words.confirmed.Store(min(tail, words.confirmed.Load()))
		}
		if words.boot.Load() != w.store.boot {
			words.confirmed.Store(words.durable.Load())
		}
		words.tail.Store(tail)
		words.intent.Store(tail)
		words.boot.Store(w.store.boot)
		w.durable.Store(max(words.confirmed.Load(), words.head.Load()))
	})
	if err == nil && lowered {
		err = w.store.flusher.flush(w.state.path)
	}
	if err = errors.Join(err, w.closeChunk()); err != nil {
		return err
	}
	if err := w.removeFrom(tail); err != nil {
		return err
	}
	w.offset = tail
	w.folderSynced.Store(false)
	return w.state.access(func(words *stateWords) { w.epoch = words.epoch.Add(1) })
}

// removeFrom leaves no byte at or past tail, since readers judge an append in
// flight by the size of the chunks.
func (w *writer) removeFrom(tail int64) error {
	// One append may have created several chunks, of which a power cut keeps any.
	missing := int64(0)
	for start := w.chunkStart(tail) + w.chunkSize; missing <= store.MaxAppend && missing < 64*w.chunkSize; start += w.chunkSize {
		if _, err := os.Stat(w.chunkPath(start)); errors.Is(err, fs.ErrNotExist) {
			missing += w.chunkSize
		} else if err := w.store.disk.remove(w.chunkPath(start)); err != nil {
			return err
		}
	}
	info, err := os.Stat(w.chunkPath(tail))
	if err != nil || info.Size() <= tail%w.chunkSize {
		return ignoreMissing(err)
	}
	return w.store.disk.resize(w.chunkPath(tail), tail%w.chunkSize)
}

// rewrite dirties the unsynced bytes again. After a failed flush the kernel
// counts them as clean, and the next flush would pass them over.
func (w *writer) rewrite(from, to int64) error {
	buffer := make([]byte, min(to-from, 1<<20))
	for from < to {
		if err := w.openChunk(from); err != nil {
			return err
		}
		piece := buffer[:min(int64(len(buffer)), min(to, w.chunkEnd)-from)]
		if _, err := w.chunk.ReadAt(piece, from%w.chunkSize); err != nil {
			return fmt.Errorf("reading back offset %d: %w", from, err)
		}
		if err := w.store.disk.writeAt(w.chunk, [][]byte{piece}, from%w.chunkSize); err != nil {
			return err
		}
		from += int64(len(piece))
	}
	return nil
}
