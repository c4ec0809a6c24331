// Package footage records the test card, for the demo and for tests.
package footage

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"
	"time"

	"reel/index"
	"reel/store"
	"reel/video"
	"reel/video/fmp4"
	"reel/video/synth"
)

// Footage is the numbered test card as the recorder would store it, made faster
// than real time. A zero field takes its default.
type Footage struct {
	// Epoch is the time of frame 0.
	Epoch index.Time
	// Width, Height, FPS and GOP are 320, 180, 30 and two seconds' frames by default.
	Width, Height, FPS, GOP int
	// FrameBytes is what each picture is padded to.
	FrameBytes int
	// BFrames makes every other picture one.
	BFrames bool
	// Audio adds a silent track.
	Audio *fmp4.Audio
}

func (f Footage) fps() uint32 { return uint32(cmp.Or(f.FPS, 30)) }

// Time is when a frame is shown.
func (f Footage) Time(number int) index.Time {
	return f.Epoch + index.FromTicks(int64(number), f.fps())
}

// Number is the frame whose time is nearest to t.
func (f Footage) Number(t index.Time) int { return int((t - f.Epoch).Ticks(f.fps())) }

// Buffers yields frames first to end-1 in decoding order, starting with a key frame.
// A payload is valid until the next. It panics if the size cannot be encoded.
func (f Footage) Buffers(first, end int) iter.Seq[video.Buffer] {
	return func(yield func(video.Buffer) bool) {
		e, gop := f.newEncoder(first), cmp.Or(f.GOP, 2*int(f.fps()))
		for position := first; position < end; position++ {
			number, kind, inGOP := position, synth.Predicted, (position-first)%gop
			switch {
			case inGOP == 0:
				kind = synth.Key
			case f.BFrames && inGOP%2 == 0:
				number, kind = position-1, synth.Bidirectional
			case f.BFrames && inGOP+1 < gop && position+1 < end:
				number++
			}
			if !yield(e.encode(position, number, kind)) {
				return
			}
		}
	}
}

// Write writes frames first to end-1, and leaves the run open.
func (f Footage) Write(ctx context.Context, writer *video.Writer, first, end int) error {
	for buffer := range f.Buffers(first, end) {
		if err := writer.Write(ctx, buffer); err != nil {
			return err
		}
	}
	return writer.Flush(ctx)
}

// Record appends a closed run for each pair of first and end frames.
func (f Footage) Record(ctx context.Context, st store.Store, name store.Name, runs ...[2]int) error {
	writer, err := video.OpenWriter(ctx, st, name, video.WriterOptions{Indexing: &video.CameraIndexing})
	if err != nil {
		return err
	}
	for i := 0; err == nil && i < len(runs); i++ {
		err = errors.Join(f.Write(ctx, writer, runs[i][0], runs[i][1]), writer.EndRun(ctx))
	}
	return errors.Join(err, writer.Close(ctx))
}

type encoder struct {
	Footage
	card                  *synth.Card
	sets                  [][]byte
	init, sample, payload []byte
	soundAt               int64
}

func (f Footage) newEncoder(first int) *encoder {
	format := synth.Format{Width: cmp.Or(f.Width, 320), Height: cmp.Or(f.Height, 180), FPS: int(f.fps()), BFrames: f.BFrames}
	card, err := synth.NewCard(format, true)
	if err != nil {
		panic(err)
	}
	e := &encoder{Footage: f, card: card, sets: [][]byte{format.SPS(), format.PPS()}}
	if e.init, err = fmp4.NewInit(fmp4.Video{Codec: fmp4.H264, SPS: e.sets[:1], PPS: e.sets[1:]}, f.Audio); err != nil {
		panic(err)
	}
	if f.Audio != nil {
		e.soundAt = f.Time(first).Ticks(f.Audio.SampleRate)
	}
	return e
}

func (e *encoder) encode(position, number int, kind synth.Kind) video.Buffer {
	at, key := e.Time(number), kind == synth.Key
	stamp := synth.Stamp{Number: uint32(number), Captured: at.UTC()}
	units := [][]byte{stamp.AppendH264(nil), e.card.AppendPicture(nil, kind, stamp)}
	if missing := e.FrameBytes - len(units[0]) - len(units[1]); missing >= synth.MinFiller {
		units = append(units, synth.AppendFiller(nil, missing))
	}
	if e.payload = e.payload[:0]; key {
		units, e.payload = slices.Concat(e.sets, units), append(e.payload, e.init...)
	}
	e.sample = fmp4.JoinUnits(e.sample[:0], units...)
	step, decode := int64(fmp4.VideoTimescale/e.fps()), e.Time(position).Ticks(fmp4.VideoTimescale)
	if e.BFrames {
		decode -= step
	}
	runs := []fmp4.TrackRun{{TrackID: fmp4.VideoTrackID, DecodeTime: decode, Data: e.sample, Samples: []fmp4.Sample{{
		Duration: uint32(step), Size: uint32(len(e.sample)), CompositionOffset: int32(at.Ticks(fmp4.VideoTimescale) - decode), Key: key,
	}}}}
	if sound := e.soundUntil(e.Time(position + 1)); len(sound.Samples) > 0 {
		runs = append(runs, sound)
	}
	e.payload = fmp4.AppendFragment(e.payload, uint32(position+1), runs)
	return video.Buffer{Time: at, Duration: time.Duration(e.Time(number+1) - at), Key: key, Payload: e.payload}
}

func (e *encoder) soundUntil(end index.Time) fmp4.TrackRun {
	run := fmp4.TrackRun{TrackID: fmp4.AudioTrackID, DecodeTime: e.soundAt}
	if e.Audio == nil {
		return run
	}
	silence, duration := e.Audio.Silence(e.Audio.SampleRate)
	for ; e.soundAt+int64(duration) <= end.Ticks(e.Audio.SampleRate); e.soundAt += int64(duration) {
		run.Samples = append(run.Samples, fmp4.Sample{Duration: duration, Size: uint32(len(silence)), Key: true})
		run.Data = append(run.Data, silence...)
	}
	return run
}
