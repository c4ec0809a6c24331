package retime

import (
	"time"

	"reel/index"
)

const (
	// driftWindow is the stretch of which the least delayed buffer is taken, as the others were held up on the way.
	driftWindow = 10 * time.Second
	// driftDeadband is the error that is left alone.
	driftDeadband = 50 * time.Millisecond
	// slewDivisor limits the correction to 1000 ppm, twice the worst of camera clocks.
	slewDivisor = 1000
)

// drift steers a live stream's times towards the clock, with no step.
type drift struct {
	latest, windowEnd index.Time
	leastLag          time.Duration
	applied, wanted   time.Duration
}

func (d *drift) correct(t, now index.Time) index.Time {
	lag := now.Sub(t)
	if d.latest == 0 {
		*d = drift{latest: t, windowEnd: t.Add(driftWindow), leastLag: lag}
	}
	if d.leastLag = min(d.leastLag, lag); t >= d.windowEnd {
		if (d.leastLag - d.wanted).Abs() > driftDeadband {
			d.wanted = d.leastLag
		}
		d.windowEnd, d.leastLag = t.Add(driftWindow), lag
	}
	if t > d.latest {
		limit := t.Sub(d.latest) / slewDivisor
		d.applied += max(-limit, min(limit, d.wanted-d.applied))
		d.latest = t
	}
	return t.Add(d.applied)
}
