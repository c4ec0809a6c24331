package hls

import (
	"context"
	"slices"
	"time"

	"reel/index"
	"reel/video"
)

const (
	// With no frame for this long, the index is read again: a run may have ended, or its writer died.
	quietTime = 250 * time.Millisecond
	// A recording that stays quiet is looked at this often.
	quietInterval = time.Second
	// maxHeaders bounds what is remembered of a segment that never ends.
	maxHeaders = 1 << 14
)

// follower reads one recording's tail, for all of its viewers.
type follower struct {
	reader  *video.Reader
	listing listing
	// last is the record that the listing ends at.
	last  index.Entry
	known headers
	// unlisted is a frame whose record has not been seen yet.
	unlisted *video.Frame

	arrivals <-chan video.Frame
	// reached is the offset that arrivals have got to.
	reached  int64
	stopPump context.CancelFunc
}

// look reads the index, and then the frames that it covers.
func (f *follower) look(ctx context.Context) (err error) {
	var view *video.View
	if f.listing, view, err = list(ctx, f.reader, Request{live: true}); err != nil {
		return err
	}
	f.last = view.Last
	if f.arrivals == nil && (f.reached == 0 || f.last.Offset > f.reached) {
		// After damage, the latest record is the place to go on from.
		offset := f.last.Offset
		if f.reached == 0 {
			offset = f.listing.segments[f.listing.firstWithParts()].begin
		}
		f.startPump(ctx, offset)
	}
	for f.arrivals != nil && f.reached < f.last.Offset {
		frame, open := <-f.arrivals
		f.note(frame, open)
	}
	f.known = slices.DeleteFunc(f.known, func(frame video.Frame) bool { return frame.Offset < f.listing.segments[0].begin })
	return nil
}

// startPump sends frames' headers until it meets the end, or anything that it cannot read.
func (f *follower) startPump(ctx context.Context, offset int64) {
	arrivals := make(chan video.Frame, 64)
	ctx, f.stopPump = context.WithCancel(ctx)
	f.arrivals, f.reached, f.known = arrivals, offset, nil
	go func() {
		defer close(arrivals)
		frames := f.reader.Frames(offset, video.Follow)
		defer frames.Close()
		for ctx.Err() == nil {
			frame, err := frames.Next(ctx)
			if err != nil {
				return // the next look reports whatever matters to viewers
			}
			frame.Payload = nil
			arrivals <- frame
		}
	}()
}

func (f *follower) close() {
	if f.arrivals != nil {
		f.stopPump()
		for open := true; open; {
			_, open = <-f.arrivals
		}
	}
}

func (f *follower) note(frame video.Frame, open bool) {
	if !open {
		f.stopPump()
		f.arrivals = nil
		return
	}
	if f.reached = frame.End; len(f.known) == maxHeaders {
		f.known = nil
	}
	if f.known = append(f.known, frame); frame.Flags.Has(index.Indexed) {
		f.unlisted = new(frame)
	}
}

// behind reports whether a frame has arrived whose record the listing lacks.
func (f *follower) behind() bool {
	frame := f.unlisted
	if frame != nil && (f.last.Offset > frame.Offset || f.last.Offset == frame.Offset && f.last.Record == index.Record{
		Flags: frame.Flags &^ index.Indexed, Time: frame.Time, Offset: frame.Offset,
	}) {
		f.unlisted = nil
	}
	return f.unlisted != nil
}

// advance waits for a frame or for quiet, and brings the listing up to date.
func (f *follower) advance(ctx context.Context, quiet *time.Timer) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-quiet.C:
		quiet.Reset(quietInterval)
		return f.look(ctx)
	case frame, open := <-f.arrivals:
		for f.note(frame, open); len(f.arrivals) > 0; {
			f.note(<-f.arrivals, true)
		}
		if quiet.Reset(quietTime); f.behind() {
			return f.look(ctx)
		}
		return nil
	}
}

// firstWithParts is the oldest segment that reaches into the last target duration.
func (l *listing) firstWithParts() int {
	first := len(l.segments) - 1
	for covered := l.segments[first].duration; first > 0 && covered < l.target; covered += l.segments[first].duration {
		first--
	}
	return first
}

// divided is a copy of the listing, with the parts of every segment whose frames are known.
func (f *follower) divided(inProgress []part) listing {
	l := f.listing
	l.segments, l.next.parts = slices.Clone(l.segments), inProgress
	for i := 0; l.lowLatency && i < len(l.segments); i++ {
		l.segments[i].parts = l.partsOf(&l.segments[i], f.known)
	}
	return l
}

// start reads up to the tail, so that the first viewer begins at the very edge.
func (f *follower) start(ctx context.Context) error {
	info, err := f.reader.Info(ctx)
	if err == nil {
		err = f.look(ctx)
	}
	patience := time.After(time.Second) // another tool may have left half a frame there
	for err == nil && f.arrivals != nil && f.reached < info.Tail {
		select {
		case frame, open := <-f.arrivals:
			f.note(frame, open)
		case <-patience:
			return nil
		}
	}
	return err
}
