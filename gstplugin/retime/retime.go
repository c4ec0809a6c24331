// Package retime is the arithmetic of timestampcvt: it puts a stream's
// timestamps on the TAI scale, and keeps them from running backwards.
package retime

import (
	"errors"
	"math"
	"time"

	"reel/index"
)

// None is GStreamer's missing timestamp.
const None uint64 = math.MaxUint64

// Mode says what the input's timestamps count from. The values are the element's.
type Mode int

// The modes.
const (
	NTP Mode = iota
	TAI
	StartAtCurrentTime
	StartAtFixedTime
)

const (
	ntpEpoch = index.NTPEpochOffset * uint64(time.Second)
	// senderReportWait is how long an RTSP source may go on giving running time in place of NTP time.
	senderReportWait = uint64(15 * time.Second)
	// maxDecodeLead is the most by which a DTS on the same scale as its PTS precedes it.
	maxDecodeLead = uint64(10 * time.Second)
)

// ErrNoSenderReports means that the input never changed to NTP time.
var ErrNoSenderReports = errors.New("the timestamps are not NTP time after 15 s: the camera may send no RTCP sender reports; " +
	"set ntp-sync=true ntp-time-source=running-time on rtspsrc, or input-timestamp-mode=start-at-current-time")

// FromNTP converts nanoseconds since 1900, or returns zero for a time before 1970.
func FromNTP(ntp uint64) index.Time {
	if ntp < ntpEpoch {
		return 0
	}
	return FromUnix(ntp - ntpEpoch)
}

// FromUnix converts nanoseconds since 1970 UTC.
func FromUnix(unix uint64) index.Time {
	return index.FromUTC(time.Unix(int64(unix/uint64(time.Second)), int64(unix%uint64(time.Second))))
}

// Timing is what the converter needs of a buffer.
type Timing struct {
	PTS, DTS uint64
	Delta    bool
}

// Converter converts one stream's buffers, in order.
type Converter struct {
	Mode Mode
	// Start is the first buffer's time in StartAtFixedTime.
	Start index.Time
	// Live lets StartAtCurrentTime follow the clock, as a camera's own runs fast or slow.
	Live bool
	// Now is the clock of StartAtCurrentTime.
	Now func() index.Time

	anchored  bool
	anchorPTS uint64
	anchor    index.Time
	drift     drift
	order     order
}

// Convert returns the buffer's new timing, or false if it is to be dropped.
func (c *Converter) Convert(in Timing) (out Timing, keep bool, err error) {
	if in.PTS == None {
		return in, false, nil
	}
	if c.Mode == NTP && in.PTS < ntpEpoch {
		if in.PTS > senderReportWait {
			err = ErrNoSenderReports
		}
		return in, false, err
	}
	if in.DTS != None && distance(in.PTS, in.DTS) > maxDecodeLead {
		in.DTS = None
	}
	return c.order.place(in, min(c.rescale(in.PTS), index.Time(None-1))), true, nil
}

// Flush forgets the order of earlier buffers, as after a seek, and keeps the shift.
func (c *Converter) Flush() { c.order = order{} }

func (c *Converter) rescale(pts uint64) index.Time {
	switch c.Mode {
	case NTP:
		return FromNTP(pts)
	case TAI:
		return index.Time(pts)
	}
	if !c.anchored {
		if c.anchored, c.anchorPTS, c.anchor = true, pts, c.Start; c.Mode == StartAtCurrentTime {
			c.anchor = c.Now()
		}
	}
	shifted := c.anchor.Add(index.Time(pts).Sub(index.Time(c.anchorPTS)))
	if c.Mode == StartAtCurrentTime && c.Live {
		return c.drift.correct(shifted, c.Now())
	}
	return shifted
}

func distance(a, b uint64) uint64 { return max(a, b) - min(a, b) }
