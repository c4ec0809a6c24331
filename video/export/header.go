package export

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"slices"

	"github.com/Eyevinn/mp4ff/mp4"

	"reel/index"
)

const (
	movieTimescale = 90000
	mdatHeaderSize = 16
)

// header writes the ftyp, the moov, and the start of an mdat of that size.
func (m *movie) header(start index.Time, dataSize int64) ([]byte, error) {
	moov, mvhd := mp4.NewMoovBox(), mp4.CreateMvhd()
	moov.AddChild(mvhd)
	mvhd.Version, mvhd.Timescale = 1, movieTimescale
	mvhd.SetCreationTimeS(start.UTC().Unix())
	// The movie starts with the main track's first picture.
	origin := rescale(m.main.first+int64(m.main.firstOffset), m.main.Timescale, movieTimescale)
	for _, t := range m.tracks {
		if len(t.sizes) == 0 {
			continue
		}
		trak, err := t.box(origin)
		if err != nil {
			return nil, err
		}
		moov.AddChild(trak)
		mvhd.Duration, mvhd.NextTrackID = max(mvhd.Duration, trak.Tkhd.Duration), max(mvhd.NextTrackID, t.ID+1)
	}
	ftyp := mp4.NewFtyp("isom", 512, []string{"isom", "iso2", "mp41"})
	size := ftyp.Size() + moov.Size() + mdatHeaderSize
	for _, trak := range moov.Traks {
		for i := range trak.Mdia.Minf.Stbl.Co64.ChunkOffset {
			trak.Mdia.Minf.Stbl.Co64.ChunkOffset[i] += size
		}
	}
	out := bytes.NewBuffer(make([]byte, 0, size))
	if err := errors.Join(ftyp.Encode(out), moov.Encode(out)); err != nil {
		return nil, err
	}
	out.WriteString("\x00\x00\x00\x01mdat")
	return binary.BigEndian.AppendUint64(out.Bytes(), uint64(mdatHeaderSize+dataSize)), nil
}

func (t *track) box(origin int64) (*mp4.TrakBox, error) {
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
	return trak, t.fillTable(trak.Mdia.Minf.Stbl)
}

// edits lines the track up with the origin: it waits, or it skips what comes before.
func (t *track) edits(origin int64) *mp4.ElstBox {
	from := rescale(origin, movieTimescale, t.Timescale)
	list := &mp4.ElstBox{Version: 1}
	add := func(mediaTime, duration int64) {
		list.Entries = append(list.Entries, mp4.ElstEntry{
			MediaTime: mediaTime, MediaRateInteger: 1, SegmentDuration: uint64(max(0, rescale(duration, t.Timescale, movieTimescale))),
		})
	}
	if shown := t.first + int64(t.firstOffset); shown > from {
		add(-1, shown-from)
		from = shown
	}
	add(max(0, from-t.first), t.shownUntil-from)
	return list
}

func (t *track) fillTable(table *mp4.StblBox) error {
	stsd, stsc, co64 := mp4.NewStsdBox(), &mp4.StscBox{}, &mp4.Co64Box{}
	for _, description := range t.descriptions {
		stsd.AddChild(description)
	}
	for i, c := range t.chunks {
		if i == 0 || c.samples != t.chunks[i-1].samples || c.description != t.chunks[i-1].description {
			if err := stsc.AddEntry(uint32(i+1), c.samples, c.description); err != nil {
				return err
			}
		}
		co64.ChunkOffset = append(co64.ChunkOffset, uint64(c.position))
	}
	t.durations.add(uint32(min(t.end-t.last, math.MaxInt32)))
	*table = mp4.StblBox{}
	table.AddChild(stsd)
	table.AddChild(&mp4.SttsBox{SampleCount: t.durations.counts, SampleTimeDelta: t.durations.values})
	if len(t.offsets.values) > 1 || t.offsets.values[0] != 0 {
		ctts := &mp4.CttsBox{}
		if slices.Min(t.offsets.values) < 0 {
			ctts.Version = 1
		}
		if err := ctts.AddSampleCountsAndOffset(t.offsets.counts, t.offsets.values); err != nil {
			return err
		}
		table.AddChild(ctts)
	}
	if len(t.keys) < len(t.sizes) {
		table.AddChild(&mp4.StssBox{SampleNumber: t.keys})
	}
	table.AddChild(stsc)
	table.AddChild(&mp4.StszBox{SampleNumber: uint32(len(t.sizes)), SampleSize: t.sizes})
	table.AddChild(co64)
	return nil
}
