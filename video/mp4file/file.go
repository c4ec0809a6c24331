// Package mp4file reads the samples of an MP4 file, ordinary or fragmented,
// without holding its media in memory.
package mp4file

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/Eyevinn/mp4ff/bits"
	"github.com/Eyevinn/mp4ff/mp4"
)

const (
	maxMoovSize = 256 << 20
	maxMoofSize = 16 << 20
	// MaxSampleSize bounds one picture or audio packet.
	MaxSampleSize = 64 << 20
)

var (
	// ErrDamaged is wrapped by every error about the file's contents.
	ErrDamaged = errors.New("damaged, or not an MP4 file")
	// ErrCutShort accompanies ErrDamaged when the file ends too soon.
	ErrCutShort = errors.New("it is cut short")
)

func damaged(format string, arguments ...any) error {
	return fmt.Errorf("%w: %w", ErrDamaged, fmt.Errorf(format, arguments...))
}

// File is an opened MP4 file.
type File struct {
	// Created is zero if the file does not say.
	Created    time.Time
	Fragmented bool
	Tracks     []*Track

	content io.ReaderAt
	size    int64
	moov    *mp4.MoovBox
	moovEnd int64
}

// Track is one track of a file.
type Track struct {
	// Kind is the handler type, such as vide or soun.
	Kind      string
	Timescale uint32
	// Entry is the first sample description.
	Entry mp4.Box
	// Delay is what the edit list adds to the track's times.
	Delay time.Duration

	file *File
	id   uint32
	box  *mp4.TrakBox
}

// Sample locates one picture or audio packet. Times are in the track's timescale.
type Sample struct {
	Offset            int64
	Size, Duration    uint32
	DecodeTime        int64
	CompositionOffset int32
	Key               bool
	// Entry is its sample description.
	Entry mp4.Box
}

// Open reads the moov box.
func Open(content io.ReaderAt, size int64) (file *File, err error) {
	defer recoverAs(&err)
	f := &File{content: content, size: size}
	for offset := int64(0); f.moov == nil; {
		b, err := f.boxAt(offset)
		if errors.Is(err, io.EOF) || errors.Is(err, ErrCutShort) {
			return nil, damaged("it has no whole moov box, as happens when a recording is not finished")
		}
		if offset = b.end; err == nil && b.kind == "moov" {
			f.moov, err = decode[*mp4.MoovBox](f, b, maxMoovSize)
			f.moovEnd = b.end
		}
		if err != nil {
			return nil, err
		}
	}
	// Devices without a clock count from 1904 or 1970.
	if created := time.Unix(f.moov.Mvhd.CreationTimeS(), 0).UTC(); created.Year() > 1980 && created.Year() < 2500 {
		f.Created = created
	}
	f.Fragmented = f.moov.Mvex != nil
	for _, trak := range f.moov.Traks {
		if entries := trak.Mdia.Minf.Stbl.Stsd.Children; len(entries) > 0 && trak.Mdia.Mdhd.Timescale > 0 {
			t := &Track{Kind: trak.Mdia.Hdlr.HandlerType, Timescale: trak.Mdia.Mdhd.Timescale, Entry: entries[0], file: f, id: trak.Tkhd.TrackID, box: trak}
			t.Delay = t.editDelay()
			f.Tracks = append(f.Tracks, t)
		}
	}
	return f, nil
}

// recoverAs turns a panic into an error: mp4ff assumes that required boxes are present.
func recoverAs(err *error) {
	if problem := recover(); problem != nil {
		*err = damaged("a required box is missing or inconsistent (%v)", problem)
	}
}

func (t *Track) editDelay() (delay time.Duration) {
	if t.box.Edts == nil || len(t.box.Edts.Elst) == 0 {
		return 0
	}
	seconds := func(ticks float64, timescale uint32) time.Duration {
		return time.Duration(ticks / float64(max(timescale, 1)) * float64(time.Second))
	}
	for _, edit := range t.box.Edts.Elst[0].Entries {
		if edit.MediaTime >= 0 {
			return delay - seconds(float64(edit.MediaTime), t.Timescale)
		}
		delay += seconds(float64(edit.SegmentDuration), t.file.moov.Mvhd.Timescale)
	}
	return delay
}

type topBox struct {
	kind       string
	start, end int64
}

func (f *File) boxAt(offset int64) (topBox, error) {
	if offset == f.size {
		return topBox{}, io.EOF
	}
	var header [16]byte
	n, err := f.content.ReadAt(header[:], offset)
	if err != nil && !errors.Is(err, io.EOF) {
		return topBox{}, err
	}
	size := uint64(binary.BigEndian.Uint32(header[:]))
	switch size {
	case 0:
		size = uint64(f.size - offset)
	case 1:
		size = binary.BigEndian.Uint64(header[8:])
	}
	switch {
	case n < 8 || size > uint64(f.size-offset):
		return topBox{}, damaged("%w at byte %d", ErrCutShort, offset)
	case size < 8:
		return topBox{}, damaged("there is no box at byte %d", offset)
	}
	return topBox{string(header[4:8]), offset, offset + int64(size)}, nil
}

func decode[B mp4.Box](f *File, b topBox, limit int64) (box B, err error) {
	defer recoverAs(&err)
	if b.end-b.start > limit {
		return box, damaged("its %s box is over %d bytes", b.kind, limit)
	}
	stored := make([]byte, b.end-b.start)
	if _, err := f.content.ReadAt(stored, b.start); err != nil {
		return box, err
	}
	decoded, err := mp4.DecodeBoxSR(0, bits.NewFixedSliceReader(stored))
	if err != nil {
		return box, damaged("its %s box at byte %d: %w", b.kind, b.start, err)
	}
	return decoded.(B), nil
}

// Read appends a sample's bytes.
func (f *File) Read(to []byte, s *Sample) ([]byte, error) {
	start := len(to)
	to = append(to, make([]byte, s.Size)...)
	_, err := f.content.ReadAt(to[start:], s.Offset)
	return to, err
}
