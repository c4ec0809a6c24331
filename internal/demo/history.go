package demo

import (
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"reel/index"
	"reel/simulator"
	"reel/store"
	"reel/store/connect"
	"reel/video"
	"reel/video/fmp4"
	"reel/video/synth"
)

const (
	historyLength = 5 * time.Minute
	// Each camera had an outage, the first of them from outageStart on.
	outageStart, outageLength, outageSpacing = 90 * time.Second, 25 * time.Second, 40 * time.Second
)

// recordHistory stores what each camera would have sent since it was switched on, so that there is a past to seek in.
func recordHistory(ctx context.Context, storeURI string, simulated *simulator.Server) error {
	st, err := connect.Open(ctx, storeURI, connect.Options{})
	if err != nil {
		return err
	}
	var group errgroup.Group
	for number, name := range cameras {
		group.Go(func() error {
			writer, err := video.OpenWriter(ctx, st, store.Name{Scope: scope, Stream: name}, video.WriterOptions{Indexing: &video.CameraIndexing})
			if err != nil {
				return err
			}
			start, err := simulated.CaptureTime(cameraURL(simulated, number), 0)
			if err == nil {
				err = writePast(ctx, writer, start, outageStart+time.Duration(number)*outageSpacing)
			}
			return errors.Join(err, writer.Close(ctx))
		})
	}
	return errors.Join(group.Wait(), st.Close())
}

func writePast(ctx context.Context, writer *video.Writer, start time.Time, outage time.Duration) error {
	format := synth.Format{Width: width, Height: height, FPS: fps}
	sets := [][]byte{format.SPS(), format.PPS()}
	card, cardErr := synth.NewCard(format, true)
	init, err := fmp4.NewInit(fmp4.Video{Codec: fmp4.H264, SPS: sets[:1], PPS: sets[1:]}, nil)
	err = errors.Join(cardErr, err)
	for number := uint32(0); err == nil; number++ {
		elapsed := time.Duration(number) * time.Second / fps
		stamp := synth.Stamp{Number: number, Captured: start.Add(elapsed)}
		if stamp.Captured.After(time.Now()) {
			return nil
		}
		if elapsed >= outage && elapsed < outage+outageLength {
			err = writer.EndRun(ctx)
			continue
		}
		buffer := video.Buffer{Time: index.FromUTC(stamp.Captured), Duration: time.Second / fps, Key: number%fps == 0}
		kind, units := synth.Predicted, [][]byte{stamp.AppendH264(nil)}
		if buffer.Key {
			kind, units, buffer.Payload = synth.Key, slices.Concat(sets, units), slices.Clone(init)
		}
		sample := fmp4.JoinUnits(nil, append(units, card.AppendPicture(nil, kind, stamp))...)
		buffer.Payload = fmp4.AppendFragment(buffer.Payload, number+1, []fmp4.TrackRun{{
			TrackID: fmp4.VideoTrackID, DecodeTime: buffer.Time.Ticks(fmp4.VideoTimescale), Data: sample,
			Samples: []fmp4.Sample{{Duration: fmp4.VideoTimescale / fps, Size: uint32(len(sample)), Key: buffer.Key}},
		}})
		err = writer.Write(ctx, buffer)
	}
	return err
}
