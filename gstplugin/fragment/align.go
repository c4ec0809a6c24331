package fragment

import (
	"bytes"
	"encoding/binary"
	"math"
	"time"

	"github.com/Eyevinn/mp4ff/bits"
	"github.com/Eyevinn/mp4ff/mp4"

	"reel/index"
	"reel/video/fmp4"
)

const (
	// alignedWithin is how near a fragment's own time must be to its frame's to be left alone.
	alignedWithin = 10 * time.Second
	// maxMoofSize bounds what is decoded.
	maxMoofSize = 1 << 20
)

// Aligner puts the times inside stored fragments on their frames' scale. mp4mux
// counts them from zero, and qtdemux believes them rather than a buffer's
// timestamp, so that decoders would drop every picture as too early.
type Aligner struct {
	tracks *fmp4.Init
	// shift is the last that was needed, which serves for a frame without a time.
	shift time.Duration
	head  []byte
}

// Align returns a frame's payload in two pieces, valid until the next call. What
// is not the start of an MP4 fragment, or is aligned already, comes back as it is.
func (a *Aligner) Align(payload []byte, t index.Time) (head, rest []byte) {
	init, media := fmp4.SplitInit(payload)
	if init != nil && (a.tracks == nil || !bytes.Equal(init, a.tracks.Bytes())) {
		a.tracks, _ = fmp4.ParseInit(init) // what cannot be parsed is left to the demuxer
	}
	if a.tracks == nil || len(media) < shortHeader || string(media[4:shortHeader]) != "moof" {
		return nil, payload
	}
	size := int(binary.BigEndian.Uint32(media))
	if size < shortHeader || size > min(len(media), maxMoofSize) {
		return nil, payload
	}
	moof := a.shiftedMoof(media[:size], t)
	if moof == nil {
		return nil, payload
	}
	a.head = append(append(a.head[:0], init...), moof...)
	return a.head, media[size:]
}

func (a *Aligner) shiftedMoof(stored []byte, t index.Time) (encoded []byte) {
	// Damaged boxes make mp4ff panic, and lack parts. They go on unchanged, for the demuxer to report.
	defer func() { _ = recover() }()
	box, err := mp4.DecodeBoxSR(0, bits.NewFixedSliceReader(stored))
	if err != nil {
		return nil
	}
	moof := box.(*mp4.MoofBox)
	if t != 0 {
		a.shift = t.Sub(a.earliest(moof))
	}
	if a.shift.Abs() < alignedWithin {
		return nil
	}
	for _, traf := range moof.Trafs {
		timescale := a.tracks.Track(traf.Tfhd.TrackID).Timescale
		decodeTime := index.FromTicks(int64(traf.Tfdt.BaseMediaDecodeTime()), timescale)
		traf.Tfdt.SetBaseMediaDecodeTime(uint64(decodeTime.Add(a.shift).Ticks(timescale)))
	}
	growth := int32(moof.Size()) - int32(len(stored))
	for i, traf := range moof.Trafs {
		for _, trun := range traf.Truns {
			if trun.HasDataOffset() && (i == 0 || traf.Tfhd.DefaultBaseIfMoof()) {
				trun.DataOffset += growth
			}
		}
	}
	writer := bits.NewFixedSliceWriter(int(moof.Size()))
	if moof.EncodeSW(writer) != nil {
		return nil
	}
	return writer.Bytes()
}

// earliest is the least presentation time in a fragment, which is what a frame's time stands for.
func (a *Aligner) earliest(moof *mp4.MoofBox) index.Time {
	earliest := index.MaxTime
	for _, traf := range moof.Trafs {
		decodeTime, least := int64(traf.Tfdt.BaseMediaDecodeTime()), int64(math.MaxInt64)
		for _, trun := range traf.Truns {
			trun.AddSampleDefaultValues(traf.Tfhd, nil)
			for _, sample := range trun.Samples {
				least = min(least, decodeTime+int64(sample.CompositionTimeOffset))
				decodeTime += int64(sample.Dur)
			}
		}
		earliest = min(earliest, index.FromTicks(least, a.tracks.Track(traf.Tfhd.TrackID).Timescale))
	}
	return earliest
}
