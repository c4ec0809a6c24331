package export

import (
	"bytes"
	"math"
	"slices"
	"time"

	"reel/index"
	"reel/video/fmp4"
)

// A step in decode time beyond this, with no discontinuity marked, is a gap all the same.
const longestSample = time.Minute

// timeline moves the samples of all tracks so that decode times rise, with no gaps.
type timeline struct {
	clocks     []*clock
	main       *clock
	continuous bool
}

// clock is one track's progress, in its own timescale.
type clock struct {
	id, timescale uint32
	started       bool
	shift         int64
	// last is a decode time, and end is that plus its stated duration.
	last, end, shownUntil int64
}

func newTimeline(init *fmp4.Init) *timeline {
	t := &timeline{}
	for _, track := range init.Tracks {
		c := &clock{id: track.ID, timescale: track.Timescale}
		if t.clocks = append(t.clocks, c); track.ID == init.Main().ID {
			t.main = c
		}
	}
	return t
}

// OneFileHolds reports whether two init segments differ in no more than their pictures' parameter sets.
func OneFileHolds(a, b *fmp4.Init) bool {
	return slices.EqualFunc(a.Tracks, b.Tracks, func(t, other fmp4.Track) bool {
		sameSound := t.Audio == nil || other.Audio != nil && t.Audio.Channels == other.Audio.Channels && bytes.Equal(t.Audio.Config, other.Audio.Config)
		return t.ID == other.ID && t.Codec == other.Codec && t.Timescale == other.Timescale && sameSound
	})
}

// place rewrites the decode times of a fragment's samples, and reports whether it had to join them on.
func (t *timeline) place(samples []fmp4.Located, discontinuous bool) (joined bool) {
	t.continuous = t.continuous && !discontinuous
	for i := range samples {
		sample := &samples[i]
		for _, c := range t.clocks {
			if c.id != sample.TrackID {
				continue
			}
			if sample.DecodeTime < 0 {
				sample.DecodeTime = c.end - c.shift
			}
			if !t.continuous || c == t.main && c.leaps(sample) {
				t.join(c, sample)
				joined = true
			}
			c.place(sample)
		}
	}
	return joined
}

// join shifts all tracks alike, so that a run's first sample comes right after all that went before.
func (t *timeline) join(first *clock, sample *fmp4.Located) {
	var end index.Time
	for _, c := range t.clocks {
		end = max(end, index.FromTicks(c.shownUntil, c.timescale))
	}
	first.shift = max(first.end-sample.DecodeTime, end.Ticks(first.timescale)-sample.DecodeTime-int64(sample.CompositionOffset))
	for _, c := range t.clocks {
		c.shift = fmp4.Rescale(first.shift, first.timescale, c.timescale)
	}
	t.continuous = true
}

func (c *clock) leaps(sample *fmp4.Located) bool {
	step := sample.DecodeTime + c.shift - c.last
	return c.started && (step < 0 || step > index.Time(longestSample).Ticks(c.timescale))
}

func (c *clock) place(sample *fmp4.Located) {
	if sample.DecodeTime += c.shift; c.started {
		sample.DecodeTime = min(max(sample.DecodeTime, c.last+1), c.last+math.MaxInt32)
	}
	c.started, c.last, c.end = true, sample.DecodeTime, sample.DecodeTime+int64(max(sample.Duration, 1))
	c.shownUntil = max(c.shownUntil, c.end+int64(sample.CompositionOffset))
}
