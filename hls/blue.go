package hls

import (
	"bytes"
	"context"
	"slices"
	"time"

	"reel/index"
	"reel/video"
	"reel/video/fmp4"
	"reel/video/synth"
)

// BlueDuration is how long an outage plays, however long it lasted.
const BlueDuration = 5 * time.Second

const (
	bluePictures                = 50
	defaultWidth, defaultHeight = 320, 240
)

// Blue is the stand-in for an outage.
type Blue struct {
	Init, Media []byte
}

// canBeBlue reports whether all the tracks of a stream can be generated.
func canBeBlue(init *fmp4.Init) bool {
	if init == nil || init.Main().Codec != fmp4.H264 {
		return false
	}
	return !slices.ContainsFunc(init.Tracks, func(track fmp4.Track) bool {
		if track.Audio == nil {
			return track.ID != init.Main().ID
		}
		silence, _ := track.Audio.Silence(track.Timescale)
		return silence == nil
	})
}

// BlueFor generates the blue for a recording's nth outage. It has the tracks and
// the picture size of the video after it, and media times at the start of the gap.
func BlueFor(ctx context.Context, view *video.View, outage uint32) (Blue, error) {
	run, key, err := runStart(ctx, view, func(run video.Run) uint32 { return run.Outages }, outage)
	if err != nil {
		return Blue{}, err
	}
	if !run.Outage() {
		return Blue{}, view.NoVideo()
	}
	frame, err := view.Reader().FrameAt(ctx, key.Offset)
	if err != nil {
		return Blue{}, err
	}
	stored, media := fmp4.SplitInit(frame.Payload)
	init, err := fmp4.ParseInit(stored)
	if err != nil || !canBeBlue(init) {
		// The codec changed during the outage, in a playlist that began as H.264.
		return plainBlue(run.PreviousEnd)
	}
	// Other tools' media times are not TAI, so go back from the next picture's own.
	start := run.PreviousEnd
	samples, _ := fmp4.AppendSamples(nil, media, init) // without any, TAI serves
	if i := slices.IndexFunc(samples, func(s fmp4.Located) bool { return s.TrackID == init.Main().ID }); i >= 0 {
		shown := samples[i].DecodeTime + int64(samples[i].CompositionOffset)
		start = index.FromTicks(shown, init.Main().Timescale).Add(-key.Time.Sub(run.PreviousEnd))
	}
	return generateBlue(init, start)
}

// StaticBlue is five seconds of blue as a file of its own.
func StaticBlue() ([]byte, error) {
	blue, err := plainBlue(0)
	return slices.Concat(blue.Init, blue.Media), err
}

func plainBlue(start index.Time) (Blue, error) {
	_, sets, err := bluePicture(defaultWidth, defaultHeight)
	if err != nil {
		return Blue{}, err
	}
	stored, err := fmp4.NewInit(sets, nil)
	if err != nil {
		return Blue{}, err
	}
	init, err := fmp4.ParseInit(stored)
	if err != nil {
		return Blue{}, err
	}
	return generateBlue(init, start)
}

func bluePicture(width, height int) (*synth.Blue, fmp4.Video, error) {
	blue, err := synth.NewBlue(width&^1, height&^1)
	if err != nil {
		if blue, err = synth.NewBlue(defaultWidth, defaultHeight); err != nil {
			return nil, fmp4.Video{}, err
		}
	}
	return blue, fmp4.Video{Codec: fmp4.H264, SPS: [][]byte{blue.SPS()}, PPS: [][]byte{blue.PPS()}}, nil
}

func generateBlue(like *fmp4.Init, start index.Time) (Blue, error) {
	picture, sets, err := bluePicture(like.Main().Width, like.Main().Height)
	if err != nil {
		return Blue{}, err
	}
	var runs []fmp4.TrackRun
	for _, track := range like.Tracks {
		run := fmp4.TrackRun{TrackID: track.ID, DecodeTime: start.Ticks(track.Timescale)}
		length := uint32(index.Time(BlueDuration).Ticks(track.Timescale))
		if track.Audio == nil {
			addPictures(&run, picture, length/bluePictures)
		} else {
			silence, duration := track.Audio.Silence(track.Timescale)
			count := int(length / duration)
			run.Samples = slices.Repeat([]fmp4.Sample{{Duration: duration, Size: uint32(len(silence)), Key: true}}, count)
			run.Data = bytes.Repeat(silence, count)
		}
		runs = append(runs, run)
	}
	init, err := like.WithVideo(sets)
	return Blue{Init: init, Media: fmp4.AppendFragment(nil, 1, runs)}, err
}

func addPictures(run *fmp4.TrackRun, blue *synth.Blue, duration uint32) {
	for n := range bluePictures {
		units := [][]byte{blue.Picture(n)}
		if n == 0 {
			units = [][]byte{blue.SPS(), blue.PPS(), units[0]}
		}
		before := len(run.Data)
		run.Data = fmp4.JoinUnits(run.Data, units...)
		run.Samples = append(run.Samples, fmp4.Sample{Duration: duration, Size: uint32(len(run.Data) - before), Key: n == 0})
	}
}
