package reeltest

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"reel/index"
	"reel/store"
	"reel/video"
	"reel/video/fmp4"
)

// A fabricated history has a record in every slot that is not in a gap.
const slot = 2 * time.Second

// HistoryOptions may all be left zero.
type HistoryOptions struct {
	// End is a minute ago by default.
	End index.Time
	// Days and Gaps are 30 and 5,000 by default.
	Days, Gaps int
	// PlaceLength is how long each stretch of real video is: by default 64 s.
	PlaceLength time.Duration
	// Footage is what the real video looks like. Its Epoch and GOP are set for it.
	Footage Footage
}

// History is a long recording whose index and list of runs have their full size.
// Only Places hold real video: elsewhere a record points at a one-byte frame, or a bare init segment.
type History struct {
	video.Interval
	// Footage ties times to the frame numbers in the picture.
	Footage Footage
	// Places start at Begin and then every 24 hours; one more ends at End. No gap touches them.
	Places []video.Interval
	// Gaps last from 2 to 60 s.
	Gaps []video.Interval
}

// FabricateHistory makes a new, closed recording in a few seconds, and its scope if need be.
func FabricateHistory(ctx context.Context, st store.Store, name store.Name, options HistoryOptions) (*History, error) {
	h := planHistory(options)
	// A real Writer makes the first run, so that the list of runs carries a recorder's promise.
	if err := h.Footage.Record(ctx, st, name, [2]int{0, h.Footage.Number(h.Places[0].End)}); err != nil {
		return nil, err
	}
	data, err := st.OpenWriter(ctx, name)
	if err != nil {
		return nil, err
	}
	records, err := st.OpenWriter(ctx, video.IndexName(name))
	if err == nil {
		raw := &rawRecording{data: batch{to: data}, index: batch{to: records}}
		h.fill(ctx, raw)
		err = errors.Join(raw.data.flush(ctx), raw.index.flush(ctx), records.Close(ctx))
	}
	if err := errors.Join(err, data.Close(ctx)); err != nil {
		return nil, err
	}
	return h, h.Footage.Record(ctx, st, name) // opening a Writer completes the list of runs
}

func planHistory(options HistoryOptions) *History {
	const day, longestGapSlots = 24 * time.Hour, 30
	days, length := cmp.Or(options.Days, 30), cmp.Or(options.PlaceLength, 64*time.Second).Round(slot)
	end := cmp.Or(options.End, index.Now().Add(-time.Minute)/index.Time(time.Second)*index.Time(time.Second))
	h := &History{Interval: video.Interval{Begin: end.Add(-time.Duration(days) * day), End: end}, Footage: options.Footage}
	h.Footage.Epoch, h.Footage.GOP = h.Begin, 0
	for begin := h.Begin; begin < end; begin = begin.Add(day) {
		h.Places = append(h.Places, video.Interval{Begin: begin, End: begin.Add(length)})
	}
	h.Places = append(h.Places, video.Interval{Begin: end.Add(-length), End: end})

	// The first run ends with the first place. Each other gap gets a cell of its own.
	h.Gaps = []video.Interval{{Begin: h.Places[0].End, End: h.Places[0].End.Add(slot)}}
	const cell = (longestGapSlots + 2) * slot
	random := rand.New(rand.NewPCG(1, 1))
	for _, number := range random.Perm(int(end.Sub(h.Begin) / cell)) {
		begin := h.Begin.Add(time.Duration(number)*cell + slot)
		gap := video.Interval{Begin: begin, End: begin.Add(time.Duration(1+random.IntN(longestGapSlots)) * slot)}
		touches := func(place video.Interval) bool { return gap.Begin <= place.End.Add(2*slot) && gap.End >= place.Begin }
		if len(h.Gaps) < cmp.Or(options.Gaps, 5000) && !slices.ContainsFunc(h.Places, touches) {
			h.Gaps = append(h.Gaps, gap)
		}
	}
	slices.SortFunc(h.Gaps, func(a, b video.Interval) int { return cmp.Compare(a.Begin, b.Begin) })
	return h
}

// fill writes all that follows the first gap.
func (h *History) fill(ctx context.Context, raw *rawRecording) {
	places, gaps, stub := h.Places[1:], h.Gaps[1:], []byte{0}
	// A playlist takes its init segment from the start of the run.
	var init []byte
	for buffer := range h.Footage.Buffers(0, 1) {
		init, _ = fmp4.SplitInit(buffer.Payload)
	}
	raw.broken = true
	for at := h.Gaps[0].End; at < h.End; {
		switch {
		case len(gaps) > 0 && at == gaps[0].Begin:
			raw.closeRun(ctx, at)
			at, gaps = gaps[0].End, gaps[1:]
		case at == places[0].Begin:
			for buffer := range h.Footage.Buffers(h.Footage.Number(at), h.Footage.Number(places[0].End)) {
				raw.write(ctx, buffer)
			}
			at, places = places[0].End, places[1:]
		case raw.broken:
			raw.write(ctx, video.Buffer{Time: at, Key: true, Payload: init})
			at = at.Add(slot)
		default:
			raw.write(ctx, video.Buffer{Time: at, Key: true, Payload: stub})
			at = at.Add(slot)
		}
	}
	raw.closeRun(ctx, h.End)
}

// rawRecording writes the stored format in large appends, which a video.Writer must not.
type rawRecording struct {
	data, index batch
	broken      bool
}

func (r *rawRecording) write(ctx context.Context, buffer video.Buffer) {
	var flags index.Flags
	if buffer.Key {
		if flags = index.RandomAccess; r.broken {
			flags, r.broken = flags|index.Discontinuity, false
		}
		r.index.add(ctx, index.Record{Flags: flags, Time: buffer.Time, Offset: r.data.offset()}.Append(nil))
		flags |= index.Indexed
	}
	header := binary.BigEndian.AppendUint64(make([]byte, 0, video.HeaderSize), uint64(video.HeaderSize-store.EventHeaderSize+len(buffer.Payload)))
	r.data.add(ctx, binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint32(header, uint32(flags)), uint64(buffer.Time)))
	r.data.add(ctx, buffer.Payload)
}

func (r *rawRecording) closeRun(ctx context.Context, end index.Time) {
	r.index.add(ctx, index.Record{Time: end, Offset: r.data.offset()}.Append(nil))
	r.broken = true
}

// batch remembers its first error.
type batch struct {
	to   store.Writer
	held []byte
	err  error
}

func (b *batch) offset() int64 { return b.to.Offset() + int64(len(b.held)) }

func (b *batch) add(ctx context.Context, bytes []byte) {
	if b.held = append(b.held, bytes...); len(b.held) >= 1<<20 {
		b.err = b.flush(ctx)
	}
}

func (b *batch) flush(ctx context.Context) error {
	if b.err == nil && len(b.held) > 0 {
		b.err = b.to.Append(ctx, b.held)
	}
	b.held = b.held[:0]
	return b.err
}
