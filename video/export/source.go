package export

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"reel/index"
	"reel/store"
	"reel/video"
	"reel/video/fmp4"
)

// maxKnownInits bounds the parsed init segments that are kept for a camera that flips between a few.
const maxKnownInits = 64

// Source reads a range's samples onto one timeline that starts at zero, with the
// gaps closed up. It passes over damage, and ends where the codec or the tracks change.
type Source struct {
	// Damaged lists stored bytes that could not be understood, and were left out.
	Damaged []Range
	// Rest is what remains of the range after a change of codec or tracks.
	Rest Range

	reader    *video.Reader
	within    Range
	fragments *fragmentReader
	timeline  *timeline
	inits     map[string]*fmp4.Init
	current   Fragment
	broken    bool
}

// Fragment is one stored frame's samples.
type Fragment struct {
	// Frame's payload is what the samples' positions refer to.
	video.Frame
	Init    *fmp4.Init
	Samples []fmp4.Located
	// Joined says that a gap or damage before it was closed up, or that it is the first.
	Joined bool
}

// Bytes is one of the fragment's samples.
func (f *Fragment) Bytes(sample *fmp4.Located) []byte {
	return f.Payload[sample.Position:][:sample.Size]
}

// NewSource starts at a key frame. The range may end at video.Follow.
func NewSource(reader *video.Reader, within Range) *Source {
	return &Source{reader: reader, within: within, fragments: newFragmentReader(reader, within), inits: map[string]*fmp4.Init{}}
}

// Close gives the read buffer back.
func (s *Source) Close() { s.fragments.close() }

// Next returns a fragment that is valid until the next call, or io.EOF. If there was not even one, it says why instead.
func (s *Source) Next(ctx context.Context) (*Fragment, error) {
	for s.Rest.End == 0 {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		err := s.read(ctx)
		switch {
		case err == nil:
			return &s.current, nil
		case errors.Is(err, store.ErrCorrupt) || errors.Is(err, fmp4.ErrMalformed):
			err = s.skipDamage(ctx)
		case errors.Is(err, io.EOF) && s.current.End == 0:
			err = store.StreamError(s.reader.Name(), fmt.Errorf("%w: offsets %d to %d hold no usable frame", video.ErrNoVideo, s.within.Begin, s.within.End))
		}
		if err != nil {
			return nil, err
		}
	}
	return nil, io.EOF
}

func (s *Source) read(ctx context.Context) error {
	frame, err := s.fragments.next(ctx)
	if err != nil {
		return err
	}
	f := &s.current
	stored, media := fmp4.SplitInit(frame.Payload)
	if stored != nil && (f.Init == nil || !bytes.Equal(stored, f.Init.Bytes())) {
		init, err := s.parse(stored)
		if err != nil {
			return err
		}
		if f.End == 0 {
			s.timeline = newTimeline(init)
		} else if !OneFileHolds(f.Init, init) {
			s.Rest = Range{frame.Offset, s.within.End}
			return io.EOF
		}
		f.Init = init
	}
	if f.Init == nil {
		return fmp4.ErrMalformed
	}
	if f.Samples, err = fmp4.AppendSamples(f.Samples[:0], media, f.Init); err != nil {
		return err
	}
	f.Frame, f.Payload = frame, media
	f.Joined, s.broken = s.timeline.place(f.Samples, s.broken || frame.Flags.Has(index.Discontinuity)), false
	return nil
}

func (s *Source) parse(stored []byte) (*fmp4.Init, error) {
	if init := s.inits[string(stored)]; init != nil {
		return init, nil
	}
	init, err := fmp4.ParseInit(stored)
	if err == nil && len(s.inits) < maxKnownInits {
		s.inits[string(stored)] = init
	}
	return init, err
}

func (s *Source) skipDamage(ctx context.Context) error {
	begin := s.fragments.start
	if s.current.Init == nil {
		// Not one fragment so far: say so at once if this is no MP4 at all.
		if _, err := s.reader.InitAt(ctx, index.Entry{Record: index.Record{Offset: begin}}); errors.Is(err, video.ErrUnsupported) {
			return err
		}
	}
	end, err := AfterDamage(ctx, s.reader, begin, s.within.End)
	if err != nil {
		return err
	}
	s.fragments.frames.SkipTo(end)
	if last := len(s.Damaged) - 1; last >= 0 && s.Damaged[last].End == begin {
		s.Damaged[last].End = end
	} else {
		s.Damaged = append(s.Damaged, Range{begin, end})
	}
	s.broken = true
	return nil
}
