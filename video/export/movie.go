package export

import (
	"bytes"
	"math"
	"slices"
	"time"

	"github.com/Eyevinn/mp4ff/mp4"

	"reel/index"
	"reel/video/fmp4"
)

// A step in decode time beyond this, with no discontinuity marked, is a gap all the same.
const longestSample = time.Minute

// movie gathers the samples of all tracks on one timeline with no gaps.
type movie struct {
	tracks []*track
	main   *track
}

func newMovie(init *fmp4.Init) *movie {
	m := &movie{}
	for i := range init.Tracks {
		t := &track{Track: init.Tracks[i]}
		if m.tracks = append(m.tracks, t); t.ID == init.Main().ID {
			m.main = t
		}
	}
	return m
}

// use switches to an init segment's sample descriptions, if its tracks are of the same kinds.
func (m *movie) use(init *fmp4.Init) bool {
	same := slices.EqualFunc(m.tracks, init.Tracks, func(t *track, other fmp4.Track) bool {
		sameSound := t.Audio == nil || other.Audio != nil && t.Audio.Channels == other.Audio.Channels && bytes.Equal(t.Audio.Config, other.Audio.Config)
		return t.ID == other.ID && t.Codec == other.Codec && t.Timescale == other.Timescale && sameSound
	})
	for i := 0; same && i < len(m.tracks); i++ {
		m.tracks[i].describe(init.Tracks[i].Box.Mdia.Minf.Stbl.Stsd.Children[0])
	}
	return same
}

// add takes a fragment's samples, whose bytes go from position on, and returns the position after them.
func (m *movie) add(samples []fmp4.Located, position int64, discontinuous bool) int64 {
	if discontinuous {
		m.main.continuous = false
	}
	for i := range samples {
		sample := &samples[i]
		for _, t := range m.tracks {
			if t.ID != sample.TrackID {
				continue
			}
			if sample.DecodeTime < 0 {
				sample.DecodeTime = t.end - t.shift
			}
			if !m.main.continuous || t == m.main && t.leaps(sample) {
				m.join(t, sample)
			}
			t.add(sample, position)
		}
		position += int64(sample.Size)
	}
	return position
}

// join shifts all tracks alike, so that a run's first sample comes right after all that went before.
func (m *movie) join(first *track, sample *fmp4.Located) {
	var end index.Time
	for _, t := range m.tracks {
		end = max(end, index.FromTicks(t.shownUntil, t.Timescale))
	}
	first.shift = max(first.end-sample.DecodeTime, end.Ticks(first.Timescale)-sample.DecodeTime-int64(sample.CompositionOffset))
	for _, t := range m.tracks {
		t.shift = rescale(first.shift, first.Timescale, t.Timescale)
	}
	m.main.continuous = true
}

func rescale(ticks int64, from, to uint32) int64 {
	if ticks < 0 {
		return -rescale(-max(ticks, -math.MaxInt64), from, to)
	}
	return int64(index.Rescale(uint64(ticks), uint64(from), uint64(to)))
}

// track is one track's sample table. Times are on the movie's timeline, in the track's timescale.
type track struct {
	fmp4.Track
	descriptions []mp4.Box
	encoded      [][]byte
	description  uint32

	continuous bool
	shift      int64
	// first and last are decode times; end is last plus its stated duration.
	first, last, end int64
	shownUntil       int64
	firstOffset      int32

	sizes     []uint32
	keys      []uint32
	durations runLengths[uint32]
	offsets   runLengths[int32]
	chunks    []chunk
	chunkEnd  int64
}

type chunk struct {
	position             int64
	samples, description uint32
}

type runLengths[T comparable] struct {
	counts []uint32
	values []T
}

func (r *runLengths[T]) add(value T) {
	if last := len(r.values) - 1; last >= 0 && r.values[last] == value {
		r.counts[last]++
	} else {
		r.counts, r.values = append(r.counts, 1), append(r.values, value)
	}
}

func (t *track) describe(entry mp4.Box) {
	var encoded bytes.Buffer
	_ = entry.Encode(&encoded) // only to compare; a failure shows when the header is written
	number := slices.IndexFunc(t.encoded, func(known []byte) bool { return bytes.Equal(known, encoded.Bytes()) })
	if number < 0 {
		number = len(t.descriptions)
		t.descriptions, t.encoded = append(t.descriptions, entry), append(t.encoded, encoded.Bytes())
	}
	t.description = uint32(number + 1)
}

func (t *track) leaps(sample *fmp4.Located) bool {
	step := sample.DecodeTime + t.shift - t.last
	return len(t.sizes) > 0 && (step < 0 || step > index.Time(longestSample).Ticks(t.Timescale))
}

func (t *track) add(sample *fmp4.Located, position int64) {
	decode := sample.DecodeTime + t.shift
	if len(t.sizes) == 0 {
		t.first, t.firstOffset = decode, sample.CompositionOffset
	} else {
		// The stored duration was an estimate; the next decode time is the authority.
		decode = min(max(decode, t.last+1), t.last+math.MaxInt32)
		t.durations.add(uint32(decode - t.last))
	}
	t.last, t.end = decode, decode+int64(max(sample.Duration, 1))
	t.shownUntil = max(t.shownUntil, t.end+int64(sample.CompositionOffset))
	t.offsets.add(sample.CompositionOffset)
	if t.sizes = append(t.sizes, sample.Size); sample.Key {
		t.keys = append(t.keys, uint32(len(t.sizes)))
	}
	// Players fetch whole chunks, so each GOP starts one.
	if last := len(t.chunks) - 1; last >= 0 && position == t.chunkEnd && t.chunks[last].description == t.description && (t.Audio != nil || !sample.Key) {
		t.chunks[last].samples++
	} else {
		t.chunks = append(t.chunks, chunk{position, 1, t.description})
	}
	t.chunkEnd = position + int64(sample.Size)
}
