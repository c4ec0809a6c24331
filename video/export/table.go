package export

import (
	"bytes"
	"math"
	"slices"

	"github.com/Eyevinn/mp4ff/mp4"

	"reel/video/fmp4"
)

// table is one track's sample table, kept as the entries of its boxes (ISO/IEC 14496-12, 8.6 and 8.7).
type table struct {
	fmp4.Track
	descriptions []mp4.Box
	encoded      [][]byte
	description  uint32

	samples uint32
	// first and last are decode times; end is last plus its stated duration.
	first, last, end, shownUntil int64
	firstOffset                  int32
	reordered, negativeOffsets   bool

	stts, ctts             runLengths
	stss, stsc, stsz, co64 spool
	// chunk is the one being filled, and listed the last that stsc describes.
	chunk, listed chunk
	chunks        uint32
	chunkEnd      int64
}

type chunk struct{ samples, description uint32 }

type runLengths struct {
	spool
	count, value uint32
}

func (r *runLengths) repeat(value uint32) {
	if value != r.value {
		r.flush()
	}
	r.count, r.value = r.count+1, value
}

func (r *runLengths) flush() {
	if r.count > 0 {
		r.add(r.count, r.value)
	}
	r.count = 0
}

// describe switches to a sample description.
func (t *table) describe(entry mp4.Box) {
	var encoded bytes.Buffer
	_ = entry.Encode(&encoded) // only to compare; a failure shows when the header is written
	number := slices.IndexFunc(t.encoded, func(known []byte) bool { return bytes.Equal(known, encoded.Bytes()) })
	if number < 0 {
		number = len(t.descriptions)
		t.descriptions, t.encoded = append(t.descriptions, entry), append(t.encoded, encoded.Bytes())
	}
	t.description = uint32(number + 1)
}

// add takes a sample whose bytes lie at position among all samples'.
func (t *table) add(sample *fmp4.Located, position int64) {
	if t.samples++; t.samples == 1 {
		t.first, t.firstOffset = sample.DecodeTime, sample.CompositionOffset
	} else {
		// The stored duration was an estimate; the next decode time is the authority.
		t.stts.repeat(uint32(sample.DecodeTime - t.last))
	}
	t.last, t.end = sample.DecodeTime, sample.DecodeTime+int64(max(sample.Duration, 1))
	t.shownUntil = max(t.shownUntil, t.end+int64(sample.CompositionOffset))
	t.ctts.repeat(uint32(sample.CompositionOffset))
	t.reordered, t.negativeOffsets = t.reordered || sample.CompositionOffset != 0, t.negativeOffsets || sample.CompositionOffset < 0
	if t.stsz.add(sample.Size); sample.Key && t.Audio == nil {
		t.stss.add(t.samples)
	}
	// Players fetch whole chunks, so each GOP starts one.
	if position != t.chunkEnd || t.chunk.description != t.description || sample.Key && t.Audio == nil {
		t.endChunk()
		t.chunk, t.chunks = chunk{description: t.description}, t.chunks+1
		t.co64.add(uint32(position>>32), uint32(position))
	}
	t.chunk.samples++
	t.chunkEnd = position + int64(sample.Size)
}

func (t *table) endChunk() {
	if t.chunk != t.listed {
		t.stsc.add(t.chunks, t.chunk.samples, t.chunk.description)
		t.listed = t.chunk
	}
}

func (t *table) finish() {
	t.stts.repeat(uint32(min(t.end-t.last, math.MaxInt32)))
	t.stts.flush()
	t.ctts.flush()
	t.endChunk()
}

func (t *table) close() {
	for _, s := range []*spool{&t.stts.spool, &t.ctts.spool, &t.stss, &t.stsc, &t.stsz, &t.co64} {
		s.close()
	}
}
