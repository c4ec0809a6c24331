package export

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/Eyevinn/mp4ff/mp4"

	"reel/index"
	"reel/store"
	"reel/video/fmp4"
)

const (
	movieTimescale = 90000
	mdatHeaderSize = 16
)

// writeHeader writes the ftyp, the moov, and the start of an mdat of that size.
func writeHeader(to io.Writer, tables []*table, main *table, start index.Time, dataSize int64) error {
	moov, mvhd := mp4.NewMoovBox(), mp4.CreateMvhd()
	moov.AddChild(mvhd)
	mvhd.Version, mvhd.Timescale = 1, movieTimescale
	mvhd.SetCreationTimeS(start.UTC().Unix())
	// The movie starts with the main track's first picture.
	origin := fmp4.Rescale(main.first+int64(main.firstOffset), main.Timescale, movieTimescale)
	var headerSize uint64
	for _, t := range tables {
		if t.samples > 0 {
			trak := t.box(origin, &headerSize)
			moov.AddChild(trak)
			mvhd.Duration, mvhd.NextTrackID = max(mvhd.Duration, trak.Tkhd.Duration), max(mvhd.NextTrackID, t.ID+1)
		}
	}
	ftyp := mp4.NewFtyp("isom", 512, []string{"isom", "iso2", "mp41"})
	if headerSize = ftyp.Size() + moov.Size() + mdatHeaderSize; headerSize > math.MaxInt32 {
		return fmt.Errorf("the range is %w for one MP4 file's index; export a shorter one", store.ErrTooLarge)
	}
	if err := errors.Join(ftyp.Encode(to), moov.Encode(to)); err != nil {
		return err
	}
	_, err := to.Write(binary.BigEndian.AppendUint64([]byte("\x00\x00\x00\x01mdat"), uint64(mdatHeaderSize+dataSize)))
	return err
}

func (t *table) box(origin int64, headerSize *uint64) *mp4.TrakBox {
	t.finish()
	kind := "video"
	if t.Audio != nil {
		kind = "audio"
	}
	trak := mp4.CreateEmptyTrak(t.ID, t.Timescale, kind, "und")
	trak.Tkhd.Version, trak.Tkhd.Width, trak.Tkhd.Height, trak.Tkhd.Matrix = 1, t.Box.Tkhd.Width, t.Box.Tkhd.Height, t.Box.Tkhd.Matrix
	trak.Mdia.Mdhd.Version, trak.Mdia.Mdhd.Duration = 1, uint64(t.end-t.first)
	edits := t.edits(origin)
	for _, edit := range edits.Entries {
		trak.Tkhd.Duration += edit.SegmentDuration
	}
	edts := &mp4.EdtsBox{}
	edts.AddChild(edits)
	trak.Children = slices.Insert(trak.Children, 1, mp4.Box(edts))
	trak.Mdia.Minf.Stbl.Children = t.boxes(headerSize)
	return trak
}

// edits lines the track up with the origin: it waits, or it skips what comes before.
func (t *table) edits(origin int64) *mp4.ElstBox {
	from := fmp4.Rescale(origin, movieTimescale, t.Timescale)
	list := &mp4.ElstBox{Version: 1}
	add := func(mediaTime, duration int64) {
		list.Entries = append(list.Entries, mp4.ElstEntry{
			MediaTime: mediaTime, MediaRateInteger: 1, SegmentDuration: uint64(max(0, fmp4.Rescale(duration, t.Timescale, movieTimescale))),
		})
	}
	if shown := t.first + int64(t.firstOffset); shown > from {
		add(-1, shown-from)
		from = shown
	}
	add(max(0, from-t.first), t.shownUntil-from)
	return list
}

// boxes are the children of stbl. The header's size must be known before they are encoded.
func (t *table) boxes(headerSize *uint64) []mp4.Box {
	stsd := mp4.NewStsdBox()
	for _, description := range t.descriptions {
		stsd.AddChild(description)
	}
	counted := func(kind string, version uint32, entries *spool, entrySize int64) *tableBox {
		return &tableBox{kind: kind, words: []uint32{version << 24, uint32(entries.size() / entrySize)}, entries: entries}
	}
	boxes := []mp4.Box{stsd, counted("stts", 0, &t.stts.spool, 8)}
	if t.negativeOffsets {
		boxes = append(boxes, counted("ctts", 1, &t.ctts.spool, 8))
	} else if t.reordered {
		boxes = append(boxes, counted("ctts", 0, &t.ctts.spool, 8))
	}
	if t.Audio == nil {
		boxes = append(boxes, counted("stss", 0, &t.stss, 4))
	}
	co64 := counted("co64", 0, &t.co64, 8)
	co64.alter = func(block []byte) {
		for ; len(block) > 0; block = block[8:] {
			binary.BigEndian.PutUint64(block, binary.BigEndian.Uint64(block)+*headerSize)
		}
	}
	return append(boxes, counted("stsc", 0, &t.stsc, 12), &tableBox{kind: "stsz", words: []uint32{0, 0, t.samples}, entries: &t.stsz}, co64)
}

// tableBox is a box whose entries are in a spool. Of mp4.Box, it has only what encoding needs.
type tableBox struct {
	mp4.Box
	kind    string
	words   []uint32
	entries *spool
	alter   func(block []byte)
}

func (b *tableBox) Type() string { return b.kind }
func (b *tableBox) Size() uint64 { return uint64(8 + 4*int64(len(b.words)) + b.entries.size()) }

func (b *tableBox) Encode(to io.Writer) error {
	return errors.Join(mp4.EncodeHeader(b, to), binary.Write(to, binary.BigEndian, b.words), b.entries.copyTo(to, b.alter))
}
