package search

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"slices"
	"time"

	"reel/deepstream/event"
	"reel/store"
)

// One transaction takes this much of a stream, which bounds its memory.
const (
	batchRows  = 1 << 15
	batchBytes = 32 << 20
	// Fewer new events than this are read again by each query, which costs less than a flush.
	smallBatch = 500
	// formatVersion is raised when pages or parsing change. Other versions are built anew.
	formatVersion = 2
)

// progress says which part of its stream an index holds.
type progress struct {
	Version        int
	Head, Position store.Position
	// The last event is read again, which tells a stream from an earlier one of its name.
	LastSize int
	LastSum  uint32
	Skipped  int
	// Problem is why the last of those was.
	Problem string
	Saved   time.Time
}

var progressKey = []byte("stream")

// oneSegment is the offset of a stream that has only ever had one segment.
func oneSegment(position store.Position) (offset int64, is bool) {
	offset, is = position[0]
	return offset, is && len(position) == 1
}

func headOf(ctx context.Context, st store.Store, name store.Name) (store.Position, error) {
	reader, err := st.OpenEventReader(ctx, name, store.EventReadOptions{})
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	return reader.Position(), nil
}

// infoOf is the extent of a stream of one segment.
func infoOf(ctx context.Context, st store.Store, name store.Name) (store.Info, error) {
	reader, err := st.OpenReader(ctx, name)
	if err != nil {
		return store.Info{}, err
	}
	defer reader.Close()
	return reader.Info(ctx)
}

// update is one step of an index towards its stream.
type update struct {
	pages
	progress
	store store.Store
	name  store.Name

	// caughtUp says that no step is left, and worthSaving that this one should not be repeated.
	caughtUp, worthSaving bool
	events                int
	// damage is why the stream cannot be read past Position.
	damage error
}

// step follows a truncation, or else adds new events up to a number of rows.
func (u *update) step(ctx context.Context, rows int) error {
	if bucket := u.Bucket(progressBucket); bucket == nil || json.Unmarshal(bucket.Get(progressKey), &u.progress) != nil || u.Version != formatVersion {
		return u.restart(ctx)
	}
	if offset, single := oneSegment(u.Position); single && offset > u.Head[0] {
		// This spares Pravega's controller and a read at the head. What it misses, readOn's check finds.
		if info, err := infoOf(ctx, u.store, u.name); err == nil && info.Head == u.Head[0] {
			return u.readOn(ctx, rows)
		}
	}
	head, err := headOf(ctx, u.store, u.name)
	if err != nil {
		return err
	}
	if maps.Equal(head, u.Head) {
		return u.readOn(ctx, rows)
	}
	// Only in one segment does an offset say whether an event is gone.
	offset, single := oneSegment(head)
	if !single || offset < u.Head[0] || offset >= u.Position[0] {
		return u.restart(ctx)
	}
	skipped, done, err := u.dropBefore(offset)
	if u.Skipped, u.worthSaving = u.Skipped-skipped, true; done {
		u.Head = head
	}
	return err
}

func (u *update) restart(ctx context.Context) error {
	head, err := headOf(ctx, u.store, u.name)
	if err != nil {
		return err
	}
	u.progress, u.worthSaving = progress{Version: formatVersion, Head: head, Position: head}, true
	return u.clear()
}

func (u *update) readOn(ctx context.Context, rows int) error {
	from := u.Position
	offset, single := oneSegment(from)
	verify := single && offset > u.Head[0]
	if verify {
		from = store.Position{0: offset - int64(store.EventHeaderSize+u.LastSize)}
	}
	reader, err := u.store.OpenEventReader(ctx, u.name, store.EventReadOptions{From: from})
	if err != nil {
		return err
	}
	defer reader.Close()
	if verify {
		last, err := reader.Next(ctx)
		if err == nil && crc32.ChecksumIEEE(last) != u.LastSum || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, store.ErrCorrupt) {
			return u.restart(ctx)
		}
		if err != nil {
			return err
		}
	}
	b := batch{pages: map[pageID][]entry{}}
	for b.rows < rows && b.bytes < batchBytes {
		message, err := reader.Next(ctx)
		if errors.Is(err, store.ErrCorrupt) || errors.Is(err, io.ErrUnexpectedEOF) {
			u.damage = err
		}
		if u.caughtUp = errors.Is(err, io.EOF) || u.damage != nil; u.caughtUp {
			break
		}
		if err != nil {
			return err
		}
		if err := b.add(message, offset); err != nil {
			u.skip(&b, offset, err)
		}
		u.events, u.LastSize, u.LastSum = u.events+1, len(message), crc32.ChecksumIEEE(message)
		offset += int64(store.EventHeaderSize + len(message))
	}
	u.Position = reader.Position()
	u.worthSaving = !u.caughtUp || b.rows >= smallBatch
	return u.merge(&b)
}

// batch is new events, sorted into their pages.
type batch struct {
	pages       map[pageID][]entry
	arrivals    [][]byte
	rows, bytes int
}

func (b *batch) add(message []byte, offset int64) error {
	detections, err := event.Parse(message)
	b.rows, b.bytes = b.rows+max(1, len(detections)), b.bytes+len(message)
	for i := range detections {
		e := entryOf(&detections[i], offset)
		id := pageID{detections[i].Sensor, e.time / pageLength}
		b.pages[id] = append(b.pages[id], e)
	}
	return err
}

func (u *update) skip(b *batch, offset int64, why error) {
	if key := numberKey(offset); len(b.arrivals) == 0 || !bytes.Equal(b.arrivals[len(b.arrivals)-1], key) {
		b.arrivals, u.Skipped, u.Problem = append(b.arrivals, key), u.Skipped+1, why.Error()
	}
}

// merge puts keys in order, as bbolt moves all later ones for each that it inserts.
func (u *update) merge(b *batch) error {
	for _, id := range slices.SortedFunc(maps.Keys(b.pages), func(a, b pageID) int {
		return cmp.Or(cmp.Compare(a.sensor, b.sensor), cmp.Compare(a.minute, b.minute))
	}) {
		old, added := u.read(id), b.pages[id]
		if len(old) >= maxPageRows {
			for i := range added {
				u.skip(b, added[i].offset, fmt.Errorf("a sensor has over %d detections in one minute", maxPageRows))
			}
			continue
		}
		if len(old) == 0 {
			b.arrivals = append(b.arrivals, arrivalKey(id, added))
		}
		if err := u.write(id, append(old, added...)); err != nil {
			return err
		}
	}
	slices.SortFunc(b.arrivals, bytes.Compare)
	for _, key := range b.arrivals {
		if err := u.Bucket(arrivalsBucket).Put(key, nil); err != nil {
			return err
		}
	}
	return nil
}

func (u *update) save() error {
	u.Saved = time.Now()
	text, err := json.Marshal(u.progress)
	if err == nil {
		err = u.Bucket(progressBucket).Put(progressKey, text)
	}
	if err == nil {
		err = u.Commit()
	}
	return err
}
