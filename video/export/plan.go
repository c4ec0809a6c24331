// Package export turns a stretch of a recording into an ordinary MP4 file, with
// its index in front. One pass over the frames plans the file, and a second reads it.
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

// Range is the frames to export, by data offsets.
type Range struct {
	Begin, End int64
}

// FindRange starts at the key frame that shows begin, and ends after the last
// frame before end. A zero time means no bound. It adds the unindexed tail to the view.
func FindRange(ctx context.Context, view *video.View, begin, end index.Time) (Range, error) {
	if end == 0 {
		end = index.MaxTime
	}
	if begin >= end {
		return Range{}, fmt.Errorf("%w range: begin (%s) is not before end (%s)", store.ErrInvalid, begin, end)
	}
	if view.Last.Time < end {
		if err := view.IncludeTail(ctx); err != nil {
			return Range{}, err
		}
	}
	first, err := view.Seek(ctx, begin)
	if err != nil {
		return Range{}, err
	}
	if first.Time >= end {
		return Range{}, view.NoVideo()
	}
	last, err := view.LastBefore(ctx, func(e index.Entry) bool { return e.Time >= end })
	if err != nil {
		return Range{}, err
	}
	// B-frames from before end may still follow the next record's frame, unless that is a key frame.
	bound, found, err := index.Find(view.From(ctx, last.Number+1), func(e index.Entry) bool {
		return e.Flags != 0 || e.Number > last.Number+1
	})
	if err != nil {
		return Range{}, err
	}
	if !found {
		bound = view.Last
	}
	result := Range{first.Offset, last.Offset}
	frames := view.Reader().Frames(last.Offset, bound.Offset)
	defer frames.Close()
	for {
		frame, err := frames.Next(ctx)
		if errors.Is(err, io.EOF) || errors.Is(err, store.ErrCorrupt) {
			return result, nil
		}
		if err != nil {
			return Range{}, err
		}
		if frame.Time < end {
			result.End = frame.End
		}
	}
}

// File is a planned MP4 file. Gaps in the recording are closed up in it.
type File struct {
	// Covers is the wall time from its first picture to its last.
	Covers video.Interval
	// Pictures counts the main track's samples.
	Pictures int
	// Damaged lists stored bytes that could not be understood, and were left out.
	Damaged []Range
	// Rest is what remains of the range. It is not empty if the codec or the tracks
	// changed, which one file cannot hold.
	Rest Range

	reader *video.Reader
	// header is everything before the samples.
	header   []byte
	spans    []span
	dataSize int64
}

// span is a stretch of sound fragments that can be read on its own.
type span struct {
	Range
	// position is where its samples start among all samples' bytes.
	position int64
	init     *fmp4.Init
}

// Size is the file's length in bytes.
func (f *File) Size() int64 { return int64(len(f.header)) + f.dataSize }

type planner struct {
	file   *File
	view   *video.View
	movie  *movie
	init   *fmp4.Init
	broken bool
}

// Plan reads a range once, to learn its samples. Progress, unless nil, is told each offset reached.
func Plan(ctx context.Context, view *video.View, within Range, progress func(offset int64)) (*File, error) {
	p := &planner{file: &File{reader: view.Reader()}, view: view}
	fragments := newFragmentReader(view.Reader(), within)
	defer fragments.close()
	for {
		fragment, err := fragments.next(ctx)
		if err == nil {
			err = p.add(fragment)
		}
		switch {
		case errors.Is(err, errOtherTracks):
			p.file.Rest = Range{fragment.Offset, within.End}
			return p.finish(within)
		case errors.Is(err, io.EOF):
			return p.finish(within)
		case errors.Is(err, store.ErrCorrupt) || errors.Is(err, fmp4.ErrMalformed):
			if err := p.skipDamage(ctx, fragments, within); err != nil {
				return nil, err
			}
		case err != nil:
			return nil, err
		case progress != nil:
			progress(fragment.End)
		}
	}
}

var errOtherTracks = errors.New("the tracks have changed")

func (p *planner) add(fragment *fragment) error {
	stored, media := fmp4.SplitInit(fragment.Payload)
	if stored != nil && (p.init == nil || !bytes.Equal(stored, p.init.Bytes())) {
		init, err := fmp4.ParseInit(stored)
		if err != nil {
			return err
		}
		if p.movie == nil {
			p.movie = newMovie(init)
		}
		if p.init = init; !p.movie.use(init) {
			return errOtherTracks
		}
	}
	if p.init == nil {
		return fmp4.ErrMalformed
	}
	samples, err := fragment.samples(media, p.init)
	if err != nil {
		return err
	}
	f := p.file
	if last := len(f.spans) - 1; last < 0 || stored != nil || f.spans[last].End != fragment.Offset {
		f.spans = append(f.spans, span{Range{fragment.Offset, fragment.End}, f.dataSize, p.init})
	} else {
		f.spans[last].End = fragment.End
	}
	f.dataSize = p.movie.add(samples, f.dataSize, p.broken || fragment.Flags.Has(index.Discontinuity))
	if p.broken = false; f.Covers.Begin == 0 {
		f.Covers.Begin = fragment.Time
	}
	f.Covers.End = max(f.Covers.End, fragment.Time)
	return nil
}

// skipDamage goes on at the next key frame that the index knows.
func (p *planner) skipDamage(ctx context.Context, fragments *fragmentReader, within Range) error {
	damaged := Range{fragments.start, within.End}
	after, err := p.view.FirstWhere(ctx, func(e index.Entry) bool { return e.Offset > damaged.Begin })
	if err != nil {
		return err
	}
	key, err := p.view.KeyFrom(ctx, after.Number)
	if err == nil && key.Offset > damaged.Begin {
		damaged.End = min(key.Offset, within.End)
	} else if err != nil && !errors.Is(err, video.ErrNoVideo) {
		return err
	}
	fragments.frames.SkipTo(damaged.End)
	if last := len(p.file.Damaged) - 1; last >= 0 && p.file.Damaged[last].End == damaged.Begin {
		p.file.Damaged[last].End = damaged.End
	} else {
		p.file.Damaged = append(p.file.Damaged, damaged)
	}
	p.broken = true
	if p.movie == nil {
		// Not one fragment so far: say so at once if this is no MP4 at all.
		if _, err := p.view.Reader().InitAt(ctx, index.Entry{Record: index.Record{Offset: damaged.Begin}}); errors.Is(err, video.ErrUnsupported) {
			return err
		}
	}
	return nil
}

func (p *planner) finish(within Range) (file *File, err error) {
	if p.file.dataSize == 0 {
		return nil, store.StreamError(p.view.Reader().Name(), fmt.Errorf("%w: offsets %d to %d hold no usable frame", video.ErrNoVideo, within.Begin, within.End))
	}
	p.file.Pictures = len(p.movie.main.sizes)
	p.file.header, err = p.movie.header(p.file.Covers.Begin, p.file.dataSize)
	return p.file, err
}
