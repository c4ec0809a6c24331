// Package decode turns a recording's frames into pictures. The Decoder needs
// GStreamer, and the build tag of that name.
package decode

import (
	"bytes"
	"fmt"
	"time"

	"reel/index"
	"reel/video"
	"reel/video/fmp4"
	"reel/video/mpegts"
)

// Sample is one coded picture.
type Sample struct {
	Time  index.Time
	Codec fmp4.Codec
	// Data has start codes, and in a key sample the parameter sets.
	Data []byte
	// Size counts the bytes that describe the picture, without filler or SEI.
	Size int
	Key  bool
	// Break marks a key sample that does not follow on from the sample before.
	Break bool
}

// Splitter takes the samples out of successive frames. After a break it waits for a key sample.
type Splitter struct {
	init   *fmp4.Init
	sets   fmp4.Video
	joined bool
	// unfinished is the start of a payload that is spread over several frames, and began its time.
	unfinished []byte
	began      index.Time
	transport  transport

	located []fmp4.Located
	units   [][]byte
}

// longestPayload bounds what is gathered from several frames.
const longestPayload = 64 << 20

// Split returns samples that the caller may keep. After an error that is
// fmp4.ErrMalformed, later frames can still be split.
func (s *Splitter) Split(frame video.Frame) (samples []Sample, err error) {
	if frame.Flags.Has(index.Discontinuity) {
		samples = s.Flush()
		s.Break()
	}
	split := s.gather
	if len(s.unfinished) == 0 && mpegts.Whole(frame.Payload) {
		split, s.init = s.splitTransport, nil
	}
	more, err := split(frame)
	if err != nil {
		s.Break()
	}
	return append(samples, more...), err
}

// gather splits fragmented MP4 once it is whole.
func (s *Splitter) gather(frame video.Frame) ([]Sample, error) {
	if frame.Key() && len(s.unfinished) > 0 && frame.Time != s.began {
		s.Break()
	}
	payload := frame.Payload
	if len(s.unfinished) > 0 {
		payload, frame.Time = append(s.unfinished, payload...), s.began
	}
	if s.unfinished = nil; !fmp4.Whole(payload) && len(frame.Payload) == video.MaxPayloadSize && len(payload) < longestPayload {
		s.unfinished, s.began = bytes.Clone(payload), frame.Time
		return nil, nil
	}
	return s.split(payload, frame)
}

// Break says that frames were left out.
func (s *Splitter) Break() { s.joined, s.unfinished, s.transport = false, nil, transport{} }

func (s *Splitter) split(payload []byte, frame video.Frame) (samples []Sample, err error) {
	if stored, _ := fmp4.SplitInit(payload); stored != nil && (s.init == nil || !bytes.Equal(stored, s.init.Bytes())) {
		if err := s.changeInit(stored); err != nil {
			return nil, err
		}
	}
	if s.init == nil {
		return nil, nil
	}
	if s.located, err = fmp4.AppendSamples(s.located[:0], payload, s.init); err != nil {
		return nil, err
	}
	track, first, firstShown := s.init.Main(), true, int64(0)
	for _, located := range s.located {
		if located.TrackID != track.ID || frame.Time == 0 {
			continue
		}
		// The frame's time is that of its first picture.
		shown := located.DecodeTime + int64(located.CompositionOffset)
		if first {
			first, firstShown = false, shown
		}
		if !s.joined && !located.Key {
			continue
		}
		if s.units, err = fmp4.SplitUnits(s.units[:0], payload[located.Position:][:located.Size]); err != nil {
			return samples, err
		}
		at := frame.Time.Add(time.Duration(fmp4.Rescale(shown-firstShown, track.Timescale, uint32(time.Second))))
		samples, s.joined = append(samples, s.sample(at, located.Key)), true
	}
	return samples, nil
}

func (s *Splitter) changeInit(stored []byte) error {
	init, err := fmp4.ParseInit(stored)
	if err != nil {
		return err
	}
	sets, known := fmp4.ParseVideo(init.Main().Box.Mdia.Minf.Stbl.Stsd.Children[0])
	if !known {
		return fmt.Errorf("%w: the detector needs H.264 or H.265, not %s", video.ErrUnsupported, init.Main().Codec)
	}
	s.init, s.sets, s.joined = init, sets, false
	return nil
}

func (s *Splitter) sample(at index.Time, key bool) Sample {
	sample, units := Sample{Time: at, Codec: s.sets.Codec, Key: key, Break: !s.joined}, s.units
	if key {
		s.sets = s.sets.With(units)
		units = s.sets.Lead(units)
	}
	for _, unit := range units {
		sample.Data = append(append(sample.Data, 0, 0, 0, 1), unit...)
		if isSlice(sample.Codec, unit) {
			sample.Size += len(unit)
		}
	}
	return sample
}

func isSlice(codec fmp4.Codec, unit []byte) bool {
	if codec == fmp4.H265 {
		return unit[0]>>1&0x3f < 32
	}
	return unit[0]&0x1f <= 5
}
