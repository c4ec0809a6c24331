package simulator

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"reel/video/fmp4"
	"reel/video/synth"
)

// clip is an MP4 file as a source, looped. It is loaded once and never changes.
type clip struct {
	codec    Codec
	frames   []clipFrame     // in decoding order
	offsets  []time.Duration // in display order
	duration time.Duration
	delay    int64
	sound    *sound // nil without usable audio
}

type clipFrame struct {
	number               int64
	key                  bool
	parameterSets, units [][]byte
}

func newClip(tracks []mp4Track) (*clip, error) {
	var sets fmp4.Video
	at := slices.IndexFunc(tracks, func(t mp4Track) (known bool) {
		sets, known = fmp4.ParseVideo(t.entry)
		return known
	})
	if at < 0 {
		return nil, errors.New("it has no H.264 or H.265 video")
	}
	samples := tracks[at].samples
	firstKey := slices.IndexFunc(samples, func(s mp4Sample) bool { return s.sync })
	if firstKey < 0 {
		return nil, errors.New("its video has no key frame")
	}
	// Frames shown before the first key frame refer to pictures that the file does not have.
	start := samples[firstKey].time
	samples = slices.DeleteFunc(samples[firstKey:], func(s mp4Sample) bool { return s.time < start })
	c := &clip{codec: H264}
	if sets.Codec == fmp4.H265 {
		c.codec = H265
	}
	if err := c.readFrames(sets.Units(), samples); err != nil {
		return nil, err
	}
	if err := c.numberFrames(samples); err != nil {
		return nil, err
	}
	for _, t := range tracks {
		if c.sound == nil {
			c.sound = newClipSound(t, start, c.duration)
		}
	}
	return c, nil
}

func (c *clip) readFrames(parameterSets [][]byte, samples []mp4Sample) error {
	isSPS := func(unit []byte) bool { return c.codec.role(unit) == roleSPS && len(unit) >= 4 }
	for i, sample := range samples {
		units, err := fmp4.SplitUnits(nil, sample.data)
		if err != nil {
			return fmt.Errorf("video frame %d: %w", i, err)
		}
		inBand := sample.sync && slices.ContainsFunc(units, isSPS)
		if inBand {
			parameterSets = c.keep(units, c.codec.isParameterSet)
		}
		units = c.keep(units, func(unit []byte) bool {
			return c.codec.role(unit) != roleDelimiter && (!inBand || !c.codec.isParameterSet(unit))
		})
		if !slices.ContainsFunc(units, c.codec.isSlice) || !slices.ContainsFunc(parameterSets, isSPS) || len(parameterSets[0]) < 4 {
			return fmt.Errorf("video frame %d lacks a picture or its parameter sets", i)
		}
		c.frames = append(c.frames, clipFrame{key: sample.sync, parameterSets: parameterSets, units: units})
	}
	return nil
}

func (c *clip) keep(units [][]byte, wanted func([]byte) bool) [][]byte {
	return slices.DeleteFunc(slices.Clone(units), func(unit []byte) bool { return len(unit) < c.codec.headerSize() || !wanted(unit) })
}

// numberFrames works out the display order and the length of the loop.
func (c *clip) numberFrames(samples []mp4Sample) error {
	order := make([]int, len(samples))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(samples[a].time, samples[b].time) })
	for number, index := range order {
		c.frames[index].number = int64(number)
		c.offsets = append(c.offsets, samples[index].time-samples[0].time)
		c.delay = max(c.delay, int64(number-index))
	}
	c.duration = c.offsets[len(order)-1] + usualDuration(samples)
	if fps := c.traits().fps; !(fps >= 0.01 && fps <= 1000) {
		return fmt.Errorf("its frame rate, %.3g, is not from 0.01 to 1000", fps)
	}
	return nil
}

// usualDuration is the median: muxers give first and last samples odd durations.
func usualDuration(samples []mp4Sample) time.Duration {
	sorted := slices.SortedFunc(slices.Values(samples), func(a, b mp4Sample) int { return cmp.Compare(a.duration, b.duration) })
	return sorted[len(sorted)/2].duration
}

func (c *clip) traits() traits {
	return traits{codec: c.codec, fps: float64(len(c.frames)) / c.duration.Seconds(), period: c.duration, delay: c.delay}
}

func (c *clip) offset(number int64) time.Duration {
	count := int64(len(c.frames))
	return time.Duration(number/count)*c.duration + c.offsets[number%count]
}

func (c *clip) plan(index int64, t *timeline) frame {
	position := index % int64(len(c.frames))
	f := frame{index: index, number: index - position + c.frames[position].number, kind: synth.Predicted}
	if c.frames[position].key {
		f.kind = synth.Key
	}
	f.captured = t.captured(f.number)
	return f
}

func (c *clip) parameterSets(time.Time) [][]byte { return c.frames[0].parameterSets }

func (c *clip) newEncoder() encoder { return &clipEncoder{clip: c} }

// clipEncoder adds a stamp to each of a clip's frames.
type clipEncoder struct {
	clip  *clip
	stamp []byte
	units [][]byte
}

func (e *clipEncoder) encode(f frame) (parameterSets, units [][]byte) {
	stored := &e.clip.frames[f.index%int64(len(e.clip.frames))]
	e.stamp = e.clip.codec.appendStamp(e.stamp[:0], f.stamp())
	e.units = append(e.units[:0], stored.units...)
	e.units = slices.Insert(e.units, slices.IndexFunc(e.units, e.clip.codec.isSlice), e.stamp)
	return stored.parameterSets, e.units
}
