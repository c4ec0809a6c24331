package recorder

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"reel/recorder/rtsp"
)

// watchCamera holds one connection after another until ctx ends.
func (r *Recorder) watchCamera(ctx context.Context) {
	var (
		pause backoff
		// Drops that follow keep-alives may mean that the camera ignores that method.
		dropsAfterKeepAlive int
		audioFatal          bool
	)
	for {
		c := &connection{Recorder: r, audioFatal: audioFatal}
		err := c.run(ctx, dropsAfterKeepAlive)
		if ctx.Err() != nil {
			return
		}
		r.health.cameraFailed(err)
		audioFatal = c.audioFatal
		if c.keepAlives > 0 && c.lasted < 2*time.Minute {
			dropsAfterKeepAlive++
		}
		if c.lasted > time.Second {
			pause = backoff{}
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause.after(err)):
		}
	}
}

// backoff paces the attempts to reach a camera.
type backoff struct {
	attempts, refusals int
	waited             time.Duration
}

// after keeps a short outage's retries under a second apart, as each second is
// footage. A camera that answers with a refusal is asked ever more rarely.
func (b *backoff) after(err error) time.Duration {
	const shortOutage = 3 * time.Minute
	first, longest, doublings := 100*time.Millisecond, 700*time.Millisecond, b.attempts
	switch {
	case errors.Is(err, rtsp.ErrUnauthorized):
		first, longest, doublings = 10*time.Second, 5*time.Minute, b.refusals
		b.refusals++
	case errors.Is(err, rtsp.ErrRefused):
		first, longest, doublings = 500*time.Millisecond, 5*time.Second, b.refusals
		b.refusals++
	case b.waited > shortOutage:
		longest = 5 * time.Second
	}
	pause := min(longest, first<<min(doublings, 10))
	pause -= rand.N(pause / 3)
	b.attempts++
	b.waited += pause
	return pause
}
