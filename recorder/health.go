package recorder

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"math"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"reel/index"
	"reel/recorder/picture"
	"reel/retention"
	"reel/store"
)

const (
	// A write that takes this long means that the store is in trouble.
	slowWrite       = 2 * time.Second
	lossLogInterval = 30 * time.Second
	rateWindow      = 4 * time.Second
)

// cameraReading is what a connection sees on each tick.
type cameraReading struct {
	stalled, keyOverdue, audioSilent bool
	pace                             float64
	clockKnown, clockIgnored         bool
	clockOffset                      time.Duration
}

// health gathers what both goroutines see, judges the state from it, and logs each change.
type health struct {
	logger     *slog.Logger
	configured string
	// logLimit keeps a flapping camera from flooding the log.
	logLimit *rate.Limiter

	mutex   sync.Mutex
	current Status
	reading cameraReading

	connected, flowing, stopped bool
	lastLoss                    picture.Loss
	cameraProblem, storeProblem string
	retentionProblem            string
	// waitingSince is when the store was given the work that it has not finished.
	waitingSince time.Time
	ahead        time.Duration

	logged       string
	lossLogged   time.Time
	unloggedLoss bool
	rateSince    time.Time
	rateBytes    int64
}

func newHealth(logger *slog.Logger, stream store.Name) *health {
	now := time.Now()
	return &health{
		logger: logger, configured: stream.String(), logLimit: rate.NewLimiter(rate.Every(10*time.Second), 10), rateSince: now,
		current: Status{State: Connecting, Since: now, Stream: stream.String(), Lost: map[picture.Loss]int64{}},
	}
}

// update applies a change, and then judges the state anew.
func (h *health) update(change func()) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	change()
	now := time.Now()
	state, reason := h.judge(now)
	if state != h.current.State {
		h.current.Since = now
	}
	h.current.State, h.current.Reason = state, reason
	if elapsed := now.Sub(h.rateSince); elapsed > rateWindow {
		h.current.BitsPerSecond = int64(float64(8*(h.current.Bytes-h.rateBytes)) / elapsed.Seconds())
		h.rateSince, h.rateBytes = now, h.current.Bytes
	}
	h.log(now)
}

func (h *health) judge(now time.Time) (State, string) {
	switch {
	case h.stopped:
		return Stopped, ""
	case h.storeProblem != "":
		return StoreError, h.storeProblem
	case !h.waitingSince.IsZero() && now.Sub(h.waitingSince) > slowWrite:
		return StoreError, "the store is not answering; video waits in the buffer"
	case !h.connected && h.cameraProblem != "":
		return CameraError, h.cameraProblem
	case !h.connected:
		return Connecting, "connecting to the camera"
	case h.reading.stalled:
		return Stalled, "the camera is connected but sends no pictures"
	case !h.flowing && h.lastLoss != "" && h.lastLoss != picture.BeforeKeyFrame:
		return Stalled, "waiting for a usable key frame: " + string(h.lastLoss)
	case h.reading.keyOverdue:
		return Stalled, "the camera has sent no key frame for minutes"
	case !h.flowing || h.current.Frames == 0:
		return Connecting, "waiting for a key frame"
	}
	return Recording, ""
}

func (h *health) log(now time.Time) {
	s := &h.current
	if h.unloggedLoss && (h.stopped || now.Sub(h.lossLogged) > lossLogInterval) {
		h.logger.Warn("frames were lost", "totals", fmt.Sprint(s.Lost))
		h.unloggedLoss, h.lossLogged = false, now
	}
	message, level := s.Reason, slog.LevelWarn
	if message == "" {
		message, level = string(s.State), slog.LevelInfo
	}
	if s.State != Connecting && message != h.logged && h.logLimit.AllowN(now, 1) {
		h.logged = message
		h.logger.Log(context.Background(), level, message, "state", s.State)
	}
}

func (h *health) status() Status {
	h.update(func() {})
	h.mutex.Lock()
	defer h.mutex.Unlock()
	s := h.current
	s.Lost = maps.Clone(s.Lost)
	if h.reading.clockKnown {
		s.CameraClockOffset = new(h.reading.clockOffset.Round(time.Millisecond).Seconds())
	}
	warnIf := func(condition bool, format string, arguments ...any) {
		if condition {
			s.Warnings = append(s.Warnings, fmt.Sprintf(format, arguments...))
		}
	}
	warnIf(h.reading.audioSilent, "the camera sends no sound; silence is recorded")
	warnIf(h.reading.pace != 0 && math.Abs(h.reading.pace-1) > 0.01, "the camera's timestamps run at %.0f%% of real time, and are corrected", 100/h.reading.pace)
	warnIf(h.reading.clockIgnored, "the camera's sender reports are missing or over a day off; the host's clock dates the video")
	warnIf(h.ahead > time.Second, "the recording already reaches past the clock, so new video is dated %s ahead until it catches up", h.ahead.Round(time.Second))
	warnIf(s.Stream != h.configured, "%s holds video that is dated ahead of the clock, so new video goes to %s", h.configured, s.Stream)
	warnIf(h.retentionProblem != "", "retention failed: %s", h.retentionProblem)
	return s
}

func (h *health) stop() { h.update(func() { h.stopped = true }) }

func (h *health) cameraConnected() {
	h.update(func() {
		h.connected, h.cameraProblem = true, ""
		h.current.Connections++
	})
}

func (h *health) cameraFailed(err error) {
	h.update(func() {
		h.connected, h.flowing, h.lastLoss, h.reading, h.cameraProblem = false, false, "", cameraReading{}, err.Error()
	})
}

func (h *health) cameraTick(reading cameraReading) { h.update(func() { h.reading = reading }) }

// note applies a change that the next tick will judge.
func (h *health) note(change func()) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	change()
}

func (h *health) picturesFlow() { h.note(func() { h.flowing = true }) }

func (h *health) pictureLost(cause picture.Loss) {
	h.note(func() { h.flowing, h.lastLoss = false, cause })
	h.lose(cause, 1)
}

func (h *health) lose(cause picture.Loss, frames int64) {
	if frames > 0 {
		h.note(func() {
			h.current.Lost[cause] += frames
			h.unloggedLoss = h.unloggedLoss || cause != picture.BeforeKeyFrame
		})
	}
}

func (h *health) setFormat(format *picture.Format) {
	h.note(func() {
		h.current.Codec, h.current.Width, h.current.Height = string(format.Codec), format.Width, format.Height
	})
}

func (h *health) setAudio(description string) {
	h.note(func() {
		if h.current.Audio != description {
			h.logger.Info("audio " + description)
		}
		h.current.Audio = description
	})
}

func (h *health) storeOpened(name store.Name) {
	h.note(func() {
		if name.String() != h.current.Stream {
			h.logger.Warn("the clock was set; recording continues in another stream, to keep the right times", "now", name.String())
		}
		// A store that opens but refuses to write must not seem well in between.
		if h.current.Stream = name.String(); h.current.Lost[StoreFailure] == 0 {
			h.storeProblem = ""
		}
	})
}

func (h *health) storeFailed(err error) {
	h.update(func() { h.storeProblem, h.waitingSince = err.Error(), time.Time{} })
}

func (h *health) writing() { h.note(func() { h.waitingSince = time.Now() }) }
func (h *health) written() { h.note(func() { h.waitingSince = time.Time{} }) }

func (h *health) pictureStored(at index.Time, size int, ahead time.Duration) {
	h.note(func() {
		s := &h.current
		s.LastFrame, s.LastStored, s.Frames, s.Bytes = max(s.LastFrame, at), h.waitingSince, s.Frames+1, s.Bytes+int64(size)
		h.storeProblem, h.ahead = "", ahead
	})
}

func (h *health) retentionFailed(err error) {
	h.note(func() {
		if h.retentionProblem != err.Error() {
			h.logger.Warn("retention failed", "error", err)
		}
		h.retentionProblem = err.Error()
	})
}

func (h *health) retentionCut(result retention.Result) {
	h.logger.Debug("retention removed old video", "bytes", result.Freed, "oldest", result.Oldest)
	h.note(func() { h.retentionProblem = "" })
}
