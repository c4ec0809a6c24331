// Package timeline decides when each frame happened. A Track judges the camera's
// timestamps against arrival and gives smooth media time; a Timeline ties that to
// a wall clock, and steers gently to stay with it.
package timeline

import (
	"fmt"
	"time"

	"reel/index"
)

// Source is the wall clock that a Timeline follows.
type Source string

// The sources, by their names in the recorder's settings.
const (
	LocalClock       Source = "local-clock"
	RTCPSenderReport Source = "rtcp-sender-report"
)

// ParseSource takes the empty text for LocalClock.
func ParseSource(text string) (Source, error) {
	switch source := Source(text); source {
	case "", LocalClock:
		return LocalClock, nil
	case RTCPSenderReport:
		return source, nil
	}
	return "", fmt.Errorf("timestamp source %q is neither %s nor %s", text, LocalClock, RTCPSenderReport)
}

const (
	// A burst is over when no frame has arrived markedly sooner for this long.
	burstQuiet    = 70 * millisecond
	burstGain     = 100 * millisecond
	longestBurst  = 3 * Second
	longestReport = 6 * Second
	// Time zones explain a camera's clock up to here; beyond, it was never set.
	plausibleCamera = 24 * 3600 * Second

	// Errors within the dead band are the jitter of arrival.
	deadBand = 15 * millisecond
	// An error is steered away over about this long, by at most one part in steepestSlew.
	steeringTime = 20 * Second
	steepestSlew = 200
	// A greater error ends the run instead: at once if a clock was set, else once it has lasted.
	largestError  = Second
	errorPatience = 20 * Second
)

// Timeline maps the media time of a video track to TAI, in ticks.
type Timeline struct {
	Video  *Track
	source Source

	// hostClock is the host's wall time less its monotonic time.
	hostClock, now int64

	anchored                    bool
	begun, quietSince, bestLead int64

	// offset is TAI less media time, as placed so far; basis is the clock that it followed.
	offset, basis int64
	placed        int64
	remainder     int64
	wrongSince    int64
	stepped       bool
}

// New follows source for a track with that RTP clock rate.
func New(source Source, rate uint32) *Timeline {
	return &Timeline{Video: NewTrack(rate), source: source}
}

// Advance tells the time. It reports whether frames can be placed yet: at the
// start, they must be held until the least delayed one is known.
func (t *Timeline) Advance(at Arrival) bool {
	t.now = at.monotonic()
	t.hostClock = at.Wall.Ticks(Second) - t.now
	if t.anchored || t.Video.observed == 0 {
		return t.anchored
	}
	if lead := t.Video.Lead(); t.begun == 0 {
		t.begun, t.quietSince, t.bestLead = t.now, t.now, lead
	} else if lead > t.bestLead+burstGain {
		t.quietSince, t.bestLead = t.now, lead
	}
	bursting := t.now-t.quietSince < burstQuiet && t.now-t.begun < longestBurst
	awaitingReport := t.source == RTCPSenderReport && !t.Video.reported && t.now-t.begun < longestReport
	if !bursting && !awaitingReport {
		t.Anchor()
	}
	return t.anchored
}

// Anchor stops waiting for a better estimate.
func (t *Timeline) Anchor() {
	if !t.anchored && t.Video.observed > 0 {
		t.anchored = true
		t.offset, t.basis = t.target()
	}
}

// target is the offset that the followed clock calls for, and a value that changes only if that clock is set.
func (t *Timeline) target() (offset, basis int64) {
	byHost := t.hostClock - t.Video.Lead()
	if t.FollowsCamera() {
		return t.Video.cameraClock, t.Video.cameraClock
	}
	return byHost, t.hostClock
}

// FollowsCamera reports whether time now comes from the camera's sender reports.
func (t *Timeline) FollowsCamera() bool {
	offset, known := t.CameraOffset()
	return t.source == RTCPSenderReport && known && offset.Abs() < plausibleCamera/Second*time.Second
}

// CameraOffset is how far the camera's wall clock is ahead of the host's.
func (t *Timeline) CameraOffset() (offset time.Duration, known bool) {
	if !t.Video.reported {
		return 0, false
	}
	return Duration(t.Video.cameraClock - (t.hostClock - t.Video.Lead())), true
}

// Place returns a picture's time. Restart says that the time does not follow on
// from the picture before, which only happens at a key frame.
func (t *Timeline) Place(media int64, key bool) (ticks int64, restart bool) {
	target, basis := t.target()
	t.stepped, t.basis = t.stepped || abs(basis-t.basis) > largestError, basis
	wrong := target - t.offset
	if abs(wrong) <= largestError {
		t.wrongSince, t.stepped = t.now, false
	} else if key && (t.stepped || t.now-t.wrongSince > errorPatience) {
		t.offset, t.placed, t.wrongSince, t.stepped = target, media, t.now, false
		return media + t.offset, true
	}
	if advance := min(media-t.placed, Second); advance > 0 && abs(wrong) > deadBand && !t.stepped {
		const limit = steeringTime / steepestSlew
		t.remainder += advance * min(max(wrong, -limit), limit)
		t.offset, t.remainder = t.offset+t.remainder/steeringTime, t.remainder%steeringTime
	}
	t.placed = max(t.placed, media)
	return media + t.offset, false
}

// PlaceBeside returns the time of another track's frame, in step with the video.
func (t *Timeline) PlaceBeside(track *Track, media int64) int64 {
	return media + track.OffsetTo(t.Video) + t.offset
}

// Duration converts ticks.
func Duration(ticks int64) time.Duration {
	d := index.FromTicks(abs(ticks), Second).Sub(0)
	if ticks < 0 {
		return -d
	}
	return d
}
