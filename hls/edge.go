package hls

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/klauspost/compress/gzip"

	"reel/index"
	"reel/store"
	"reel/video"
	"reel/video/fmp4"
)

// Larger media is streamed from the store to each viewer.
const maxSharedSize = 16 << 20

// Edge is the live playlist at one moment.
type Edge struct {
	listing
	media *mediaCache
	// reached is an offset up to which frames are stored.
	reached int64
	// progressed is when the playlist last grew.
	published, progressed time.Time
	replaced              chan struct{}
	err                   error

	mutex sync.Mutex
	texts map[textKey][]byte
}

type textKey struct {
	query   string
	gzipped bool
}

func (e *Edge) differs(l *listing, partsInProgress int) bool {
	return e.next.sequence != l.next.sequence || len(e.next.parts) != partsInProgress ||
		e.segments[0].sequence != l.segments[0].sequence || e.closed != l.closed
}

func (e *Edge) segmentAt(sequence int64) *segment {
	switch at := sequence - e.segments[0].sequence; {
	case sequence == e.next.sequence:
		return &e.next
	case at < 0 || at >= int64(len(e.segments)):
		return nil
	default:
		return &e.segments[at]
	}
}

// has takes a part past a segment's last for the next segment's first, as the standard asks.
func (e *Edge) has(p Position) bool {
	s := e.segmentAt(p.Sequence)
	switch {
	case s == nil || p.Part < 0 || !e.lowLatency:
		return p.Sequence < e.next.sequence
	case p.Part < len(s.parts):
		return true
	}
	return p.Sequence+1 < e.next.sequence || p.Sequence < e.next.sequence && len(e.next.parts) > 0
}

var compressors = sync.Pool{New: func() any {
	compressor, _ := gzip.NewWriterLevel(nil, gzip.BestSpeed) // the level is valid
	return compressor
}}

// Text is the playlist, with query appended to every URI. The caller must not change it.
func (e *Edge) Text(query string, gzipped bool) ([]byte, error) {
	const mostTexts = 64
	key := textKey{query, gzipped}
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if text, found := e.texts[key]; found {
		return text, nil
	}
	l := e.listing
	l.segments = slices.Clone(l.segments)
	for i := range l.firstWithParts() {
		l.segments[i].parts = nil
	}
	text, err := l.encode(query)
	if err == nil && gzipped {
		text, err = compress(text)
	}
	if e.texts == nil {
		e.texts = map[textKey][]byte{}
	}
	if err == nil && len(e.texts) < mostTexts {
		e.texts[key] = text
	}
	return text, err
}

func compress(text []byte) ([]byte, error) {
	var compressed bytes.Buffer
	compressor := compressors.Get().(*gzip.Writer)
	defer compressors.Put(compressor)
	compressor.Reset(&compressed)
	_, _ = compressor.Write(text) // Close repeats a failure
	err := compressor.Close()
	return compressed.Bytes(), err
}

// Start is the time of the playlist's first segment.
func (e *Edge) Start() index.Time { return e.segments[0].start }

// Part returns the data offsets of a part.
func (e *Edge) Part(p Position) (begin, end int64, err error) {
	s := e.segmentAt(p.Sequence)
	if s == nil || p.Part < 0 || p.Part >= len(s.parts) {
		return 0, 0, store.StreamError(e.media.reader.Name(), fmt.Errorf("%w in part %d-%d: it is not at the live edge", video.ErrNoVideo, p.Sequence, p.Part))
	}
	return s.parts[p.Part].begin, s.parts[p.Part].end, nil
}

// Lists reports whether the offsets are those of an MP4 segment that is small enough to share.
func (e *Edge) Lists(begin, end int64) bool {
	return !e.transportStream && end-begin <= maxSharedSize &&
		slices.ContainsFunc(e.segments, func(s segment) bool { return s.begin == begin && s.end == end })
}

var emptyPart = fmp4.AppendFragment(nil, 0, nil)

// Media is what WriteSegment makes of a part or a listed segment. The caller must not change it.
func (e *Edge) Media(ctx context.Context, begin, end int64) ([]byte, error) {
	if begin == end {
		return emptyPart, nil
	}
	return e.media.get(ctx, begin, end, end < e.reached)
}
