// Package fragment is the logic of fragmp4pay: it cuts a fragmented MP4, however
// its bytes arrive, into one piece for each moof and mdat.
package fragment

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"reel/video/fmp4"
)

// None is GStreamer's missing timestamp or offset.
const None uint64 = math.MaxUint64

// MaxBoxSize bounds the boxes that are held in memory.
const MaxBoxSize = 512 << 20

const shortHeader, longHeader = 8, 16

// Meta is what a buffer says about its bytes.
type Meta struct {
	PTS, DTS, Duration, Offset, OffsetEnd uint64
	Delta, Discont                        bool
}

var noMeta = Meta{PTS: None, DTS: None, Duration: None, Offset: None, OffsetEnd: None}

// Fragment is a moof and its mdat. Its bytes are valid until the Cutter is used again.
type Fragment struct {
	Meta
	// Init is the ftyp and moov that go in front. It is empty for a delta.
	Init, Media []byte
}

// Cutter holds the fragment in progress. The zero value is ready for use.
type Cutter struct {
	// Dropped counts the mdat boxes that lacked their headers.
	Dropped int

	ftyp, init []byte
	tracks     *fmp4.Init // nil if init cannot be parsed
	samples    []fmp4.Located

	// held is any whole moof, then from boxStart on the box being read.
	held     []byte
	boxStart int
	box      struct {
		kind      string
		kept      bool
		remaining uint64
	}
	position uint64

	meta     Meta
	mediaEnd uint64
	hasMedia bool
}

// Push takes the next bytes, and calls emit for each fragment that they complete.
// After an error, Flush.
func (c *Cutter) Push(data []byte, meta Meta, emit func(Fragment)) error {
	for len(data) > 0 {
		var used int
		if c.box.kind == "" {
			var err error
			if used, err = c.readHeader(data, meta); err != nil {
				return err
			}
		} else {
			used = c.readBody(data, meta)
		}
		data, c.position = data[used:], c.position+uint64(used)
		if c.box.kind != "" && c.box.remaining == 0 {
			c.endBox(emit)
		}
	}
	return nil
}

// Flush drops the fragment in progress, and keeps the init segment.
func (c *Cutter) Flush() { c.held, c.boxStart, c.box.kind = c.held[:0], 0, "" }

// Incomplete reports whether the input so far ends inside a fragment.
func (c *Cutter) Incomplete() bool { return len(c.held) > 0 }

func (c *Cutter) readHeader(data []byte, meta Meta) (used int, err error) {
	have, want := len(c.held)-c.boxStart, shortHeader
	if have == 0 {
		c.meta, c.mediaEnd, c.hasMedia = noMeta, 0, false
	} else if have >= shortHeader {
		want = longHeader
	}
	used = min(len(data), want-have)
	c.held, c.meta.Discont = append(c.held, data[:used]...), c.meta.Discont || meta.Discont
	header := c.held[c.boxStart:]
	if len(header) < want {
		return used, nil
	}
	size := uint64(binary.BigEndian.Uint32(header))
	if want == longHeader {
		size = binary.BigEndian.Uint64(header[shortHeader:])
	} else if size == 1 {
		return used, nil
	}
	kind := string(header[4:shortHeader])
	kept := kind == "ftyp" || kind == "moov" || kind == "moof" || kind == "mdat" && c.boxStart > 0 && c.init != nil
	if printable := !slices.ContainsFunc(header[4:shortHeader], func(b byte) bool { return b < ' ' }); !printable || size < uint64(want) {
		return 0, fmt.Errorf("%w: %x at byte %d starts no box; the input must be fragmented MP4, as from mp4mux streamable=true fragment-duration=1",
			fmp4.ErrMalformed, header, c.position-uint64(have))
	}
	if kept && size > MaxBoxSize {
		return 0, fmt.Errorf("%w: a %s box of %d bytes (at most %d)", fmp4.ErrMalformed, kind, size, MaxBoxSize)
	}
	c.box.kind, c.box.kept, c.box.remaining = kind, kept, size-uint64(want)
	if !kept {
		c.held = c.held[:c.boxStart]
	}
	return used, nil
}

func (c *Cutter) readBody(data []byte, meta Meta) (used int) {
	used = int(min(uint64(len(data)), c.box.remaining))
	if c.box.remaining -= uint64(used); c.box.kept {
		c.held = append(c.held, data[:used]...)
		c.merge(meta)
	}
	return used
}

// merge takes in an input that carries part of the box.
func (c *Cutter) merge(in Meta) {
	if !c.hasMedia {
		c.meta.Delta, c.hasMedia = in.Delta, true
	}
	c.meta.PTS, c.meta.DTS, c.meta.Offset = min(c.meta.PTS, in.PTS), min(c.meta.DTS, in.DTS), min(c.meta.Offset, in.Offset)
	if in.OffsetEnd != None && (c.meta.OffsetEnd == None || in.OffsetEnd > c.meta.OffsetEnd) {
		c.meta.OffsetEnd = in.OffsetEnd
	}
	if in.PTS != None && in.Duration < None-in.PTS {
		c.mediaEnd = max(c.mediaEnd, in.PTS+in.Duration)
	}
	c.meta.Discont = c.meta.Discont || in.Discont
}

func (c *Cutter) endBox(emit func(Fragment)) {
	kind, box := c.box.kind, c.held[c.boxStart:]
	c.box.kind = ""
	switch kind {
	case "moof":
		c.held = append(c.held[:0], box...)
		c.boxStart = len(c.held)
		return
	case "ftyp":
		c.ftyp = slices.Clone(box)
	case "moov":
		c.init = slices.Concat(c.ftyp, box)
		c.tracks, _ = fmp4.ParseInit(c.init) // without it, the inputs' flags decide what is a key frame
	case "mdat":
		if c.box.kept {
			emit(c.fragment())
		} else {
			c.Dropped++
		}
	default:
		return
	}
	c.Flush()
}

func (c *Cutter) fragment() Fragment {
	fragment := Fragment{Meta: c.meta, Media: c.held}
	if c.mediaEnd != 0 {
		fragment.Duration = c.mediaEnd - fragment.PTS
	}
	if key, known := c.startsWithKey(); known {
		fragment.Delta = !key
	}
	if !fragment.Delta {
		fragment.Init = c.init
	}
	return fragment
}

// startsWithKey asks the moof, as flags do not survive being cut at random.
// Where there is video, a fragment of other tracks is no place to start.
func (c *Cutter) startsWithKey() (key, known bool) {
	if c.tracks == nil {
		return false, false
	}
	var err error
	if c.samples, err = fmp4.AppendSamples(c.samples[:0], c.held, c.tracks); err != nil || len(c.samples) == 0 {
		return false, false
	}
	lead := c.tracks.Main().ID
	first := slices.IndexFunc(c.samples, func(sample fmp4.Located) bool { return sample.TrackID == lead })
	return first >= 0 && c.samples[first].Key, true
}
