package mp4file

import (
	"errors"
	"io"

	"github.com/Eyevinn/mp4ff/mp4"
)

// Cursor reads a track's samples in decoding order: those of the moov's tables, and then the fragments'.
type Cursor struct {
	track *Track
	// decodeTime is where the next sample falls if nothing says otherwise.
	decodeTime int64
	count      int64

	table tablePosition

	moov    *mp4.MoovBox
	nextBox int64
	queued  []Sample
}

// tablePosition is a place in each of the run-length coded tables.
type tablePosition struct {
	number, chunk, leftInChunk uint32
	offset                     int64
	stsc, stts                 int
	usedOfStts                 uint32
}

// Samples starts at the track's first sample.
func (t *Track) Samples() *Cursor {
	return &Cursor{track: t, moov: t.file.moov, nextBox: t.file.moovEnd}
}

// Next returns a sample that lies whole inside the file, or io.EOF.
func (c *Cursor) Next() (s Sample, err error) {
	defer recoverAs(&err)
	if table := c.track.box.Mdia.Minf.Stbl; table.Stsz != nil && c.table.number < table.Stsz.GetNrSamples() {
		s = c.fromTable(table)
	} else if s, err = c.fromFragments(); err != nil {
		return s, err
	}
	switch c.count++; {
	case s.Size > MaxSampleSize || s.Offset < 0 || c.count > c.track.file.size:
		return s, damaged("sample %d of track %d has an impossible size or place", c.count, c.track.id)
	case s.Offset > c.track.file.size-int64(s.Size):
		return s, damaged("%w: sample %d of track %d lies past its end", ErrCutShort, c.count, c.track.id)
	}
	return s, nil
}

func (c *Cursor) fromTable(table *mp4.StblBox) Sample {
	p := &c.table
	for p.number++; p.leftInChunk == 0; {
		if p.chunk++; p.stsc+1 < len(table.Stsc.Entries) && p.chunk >= table.Stsc.Entries[p.stsc+1].FirstChunk {
			p.stsc++
		}
		if p.leftInChunk = table.Stsc.Entries[p.stsc].SamplesPerChunk; table.Stco != nil {
			p.offset = int64(table.Stco.ChunkOffset[p.chunk-1])
		} else {
			p.offset = int64(table.Co64.ChunkOffset[p.chunk-1])
		}
	}
	for p.usedOfStts == table.Stts.SampleCount[p.stts] {
		p.stts, p.usedOfStts = p.stts+1, 0
	}
	s := Sample{
		Offset: p.offset, Size: table.Stsz.GetSampleSize(int(p.number)), DecodeTime: c.decodeTime, Duration: table.Stts.SampleTimeDelta[p.stts],
		Key: table.Stss == nil || table.Stss.IsSyncSample(p.number), Entry: c.track.Entry,
	}
	if len(table.Stsc.SampleDescriptionID) > 0 {
		s.Entry = table.Stsd.Children[table.Stsc.SampleDescriptionID[p.stsc]-1]
	}
	if table.Ctts != nil {
		s.CompositionOffset = table.Ctts.GetCompositionTimeOffset(p.number)
	}
	p.usedOfStts, p.leftInChunk, p.offset = p.usedOfStts+1, p.leftInChunk-1, p.offset+int64(s.Size)
	c.decodeTime += int64(s.Duration)
	return s
}

func (c *Cursor) fromFragments() (Sample, error) {
	f := c.track.file
	for len(c.queued) == 0 {
		if !f.Fragmented {
			return Sample{}, io.EOF
		}
		b, err := f.boxAt(c.nextBox)
		var moof *mp4.MoofBox
		switch {
		case err != nil:
		case b.kind == "moov": // files joined end to end have several
			c.moov, err = decode[*mp4.MoovBox](f, b, maxMoovSize)
		case b.kind == "moof":
			if moof, err = decode[*mp4.MoofBox](f, b, maxMoofSize); err == nil {
				err = c.queue(moof, b.start)
			}
		}
		if err != nil {
			return Sample{}, err
		}
		c.nextBox = b.end
	}
	s := c.queued[0]
	c.queued = c.queued[1:]
	return s, nil
}

// queue takes this track's samples. The other tracks' are walked too, as one's data may follow another's.
func (c *Cursor) queue(moof *mp4.MoofBox, moofStart int64) error {
	const mostSamples = 1 << 20
	offset := moofStart
	for _, traf := range moof.Trafs {
		base, ours := offset, traf.Tfhd.TrackID == c.track.id
		if traf.Tfhd.DefaultBaseIfMoof() || traf.Tfhd.HasBaseDataOffset() && int64(traf.Tfhd.BaseDataOffset) < moofStart {
			base = moofStart // an earlier base dates from before the file was joined to another
		} else if traf.Tfhd.HasBaseDataOffset() {
			base = int64(traf.Tfhd.BaseDataOffset)
		}
		if offset = base; ours && traf.Tfdt != nil {
			c.decodeTime = int64(traf.Tfdt.BaseMediaDecodeTime())
		}
		trex, _ := c.moov.Mvex.GetTrex(traf.Tfhd.TrackID)
		for _, trun := range traf.Truns {
			if trun.AddSampleDefaultValues(traf.Tfhd, trex); trun.HasDataOffset() {
				offset = base + int64(trun.DataOffset)
			}
			if len(c.queued)+len(trun.Samples) > mostSamples {
				return damaged("a fragment has over %d samples", mostSamples)
			}
			for _, sample := range trun.Samples {
				if ours {
					c.enqueue(sample, offset, traf.Tfhd)
				}
				offset += int64(sample.Size)
			}
		}
	}
	return nil
}

func (c *Cursor) enqueue(sample mp4.Sample, offset int64, tfhd *mp4.TfhdBox) {
	s := Sample{
		Offset: offset, Size: sample.Size, Duration: sample.Dur, DecodeTime: c.decodeTime,
		CompositionOffset: sample.CompositionTimeOffset, Key: !mp4.DecodeSampleFlags(sample.Flags).SampleIsNonSync,
	}
	for _, trak := range c.moov.Traks {
		if trak.Tkhd.TrackID == c.track.id && trak.Mdia.Mdhd.Timescale == c.track.Timescale {
			s.Entry = trak.Mdia.Minf.Stbl.Stsd.Children[max(tfhd.SampleDescriptionIndex, 1)-1]
		}
	}
	c.queued, c.decodeTime = append(c.queued, s), c.decodeTime+int64(s.Duration)
}

// Ended reports whether an error from Next only says that there are no more whole
// samples. A fragmented file is cut short whenever its writer was stopped abruptly.
func (f *File) Ended(err error) bool {
	return errors.Is(err, io.EOF) || f.Fragmented && errors.Is(err, ErrCutShort)
}
