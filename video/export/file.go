// Package export turns a stretch of a recording into an MP4 file. An ordinary one
// has its index in front: one pass over the frames plans it, and a second reads it.
// A fragmented one takes a single pass. Memory does not follow the length of either.
package export

import (
	"context"
	"errors"
	"io"

	"reel/video"
	"reel/video/fmp4"
)

// A seek reads at most about this much that it does not need.
const spanSize = 4 << 20

// File is a planned MP4 file. Gaps in the recording are closed up in it. It is safe for concurrent use.
type File struct {
	// Covers is the wall time from its first picture to its last.
	Covers video.Interval
	// Pictures counts the main track's samples.
	Pictures int
	// Damaged and Rest are those of the Source.
	Damaged []Range
	Rest    Range

	reader *video.Reader
	// header is everything before the samples.
	header   spool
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
func (f *File) Size() int64 { return f.header.size() + f.dataSize }

// Close ends all reading, and frees the temporary file of a long export.
func (f *File) Close() { f.header.close() }

type planner struct {
	*File
	init   *fmp4.Init
	tables []*table
	main   *table
}

// Plan reads a range once, to learn its samples. Progress, unless nil, is told each offset reached.
func Plan(ctx context.Context, view *video.View, within Range, progress func(offset int64)) (*File, error) {
	p, source := &planner{File: &File{reader: view.Reader()}}, NewSource(view.Reader(), within)
	defer source.Close()
	defer func() {
		for _, t := range p.tables {
			t.close()
		}
	}()
	for {
		fragment, err := source.Next(ctx)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, err
		}
		if p.add(fragment); progress != nil {
			progress(fragment.End)
		}
	}
	p.Pictures, p.Damaged, p.Rest = int(p.main.samples), source.Damaged, source.Rest
	if err := writeHeader(&p.header, p.tables, p.main, p.Covers.Begin, p.dataSize); err != nil {
		p.Close()
		return nil, err
	}
	return p.File, nil
}

func (p *planner) add(fragment *Fragment) {
	last := len(p.spans) - 1
	if fragment.Init != p.init || p.spans[last].End != fragment.Offset || fragment.Offset-p.spans[last].Begin > spanSize {
		p.use(fragment.Init)
		p.spans = append(p.spans, span{Range{fragment.Offset, fragment.End}, p.dataSize, p.init})
	} else {
		p.spans[last].End = fragment.End
	}
	for i := range fragment.Samples {
		sample := &fragment.Samples[i]
		for _, t := range p.tables {
			if t.ID == sample.TrackID {
				t.add(sample, p.dataSize)
			}
		}
		p.dataSize += int64(sample.Size)
	}
	if p.Covers.Begin == 0 {
		p.Covers.Begin = fragment.Time
	}
	p.Covers.End = max(p.Covers.End, fragment.Time)
}

func (p *planner) use(init *fmp4.Init) {
	for i, track := range init.Tracks {
		if p.init == nil {
			if p.tables = append(p.tables, &table{Track: track}); track.ID == init.Main().ID {
				p.main = p.tables[i]
			}
		}
		p.tables[i].describe(track.Box.Mdia.Minf.Stbl.Stsd.Children[0])
	}
	p.init = init
}
