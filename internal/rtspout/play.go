package rtspout

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/pion/rtcp"

	"reel/index"
	"reel/internal/wait"
	"reel/video"
	"reel/video/export"
	"reel/video/fmp4"
)

const (
	describeTimeout = 10 * time.Second
	// Live video starts at the last key frame, and catches up at this many times its speed.
	catchUpSpeed = 20
	// gortsplib does not say when its queue is empty, and drops what is in it on closing.
	drainTime = time.Second
	// A sender report ties RTP time to the recording's own.
	reportInterval = 5 * time.Second
)

var errOtherTracks = errors.New("the codec or the tracks changed, which takes a new session")

func (v *viewer) play(ctx context.Context) error {
	err := v.server.Readers.Use(ctx, v.name, func(reader *video.Reader) error { return v.send(ctx, reader) })
	for _, t := range v.tracks {
		// Players take a goodbye as the end, where a closed connection is an error.
		_ = v.stream.WritePacketRTCP(t.media, &rtcp.Goodbye{Sources: []uint32{t.ssrc}})
	}
	wait.For(ctx, drainTime)
	return errors.Join(err, ctx.Err())
}

func (v *viewer) send(ctx context.Context, reader *video.Reader) error {
	within, resumeAt, err := v.findRange(ctx, reader)
	if err != nil {
		return err
	}
	pace := pacer{speed: 1}
	if v.times.Begin == 0 {
		pace.speed = catchUpSpeed
	}
	if resumeAt != 0 {
		within.Begin = resumeAt
	}
	source := export.NewSource(reader, within)
	defer source.Close()
	for {
		fragment, err := source.Next(ctx)
		switch {
		case errors.Is(err, io.EOF) && source.Rest.End != 0, err == nil && !export.OneFileHolds(v.init, fragment.Init):
			return errOtherTracks
		case errors.Is(err, io.EOF), err == nil && within.End == video.Follow && v.times.End != 0 && fragment.Time >= v.times.End:
			return nil
		case err != nil:
			return err
		}
		if fragment.Key() {
			if _, err := v.caller.Watch(v.name); err != nil {
				return err // the account or the link has ended since
			}
		}
		if err := v.sendFragment(ctx, fragment, &pace); err != nil {
			return err
		}
	}
}

func (v *viewer) sendFragment(ctx context.Context, fragment *export.Fragment, pace *pacer) error {
	for i := range fragment.Samples {
		sample := &fragment.Samples[i]
		for _, t := range v.tracks {
			if t.id != sample.TrackID {
				continue
			}
			shown := time.Duration(fmp4.Rescale(sample.DecodeTime+int64(sample.CompositionOffset), t.timescale, 1e9))
			if t == v.tracks[0] {
				if err := pace.await(ctx, time.Duration(fmp4.Rescale(sample.DecodeTime, t.timescale, 1e9)), fragment.Joined && i == 0); err != nil {
					return err
				}
				if i == 0 && fragment.Time != 0 {
					pace.wallOrigin = fragment.Time.Add(-shown)
				}
			}
			if err := t.send(v.stream, fragment, sample, shown+pace.waited, pace.wallOrigin.Add(shown)); err != nil {
				return err
			}
		}
	}
	return nil
}

// pacer spaces pictures by their times on the source's timeline, where gaps are closed up.
type pacer struct {
	speed time.Duration
	// start is when time zero was due.
	start time.Time
	// waited is the time spent at the tail during outages, which the viewer's clock went through.
	waited     time.Duration
	lastSent   time.Time
	wallOrigin index.Time
}

func (p *pacer) await(ctx context.Context, at time.Duration, joined bool) error {
	now := time.Now()
	if p.start.IsZero() {
		p.start = now
	} else if pause := now.Sub(p.lastSent); joined && pause > time.Second/2 {
		p.waited, p.start = p.waited+pause, p.start.Add(pause)
	}
	wait.For(ctx, p.start.Add(at/p.speed).Sub(now))
	p.lastSent = time.Now()
	return ctx.Err()
}
