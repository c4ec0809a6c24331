// Package index holds a recording's sense of time: TAI timestamps, the 20-byte
// record that ties one to a data offset, and search over a stream of records.
package index

import (
	"fmt"
	"math"
	"math/bits"
	"time"
)

// Time is nanoseconds since 1970-01-01 on the TAI scale, which has no leaps.
// Zero means unknown.
type Time uint64

// MaxTime is later than any recording.
const MaxTime Time = math.MaxUint64

const (
	nanosPerSecond = uint64(time.Second)
	// NTPEpochOffset is the number of seconds from 1900 to 1970.
	NTPEpochOffset = 2_208_988_800
)

// Now is the host's clock.
func Now() Time { return FromUTC(time.Now()) }

// FromUTC converts t, clamping it to what Time can hold (1970 to 2554).
func FromUTC(t time.Time) Time {
	seconds := t.Unix() + leaps().offsetAtUnix(t.Unix())
	if seconds < 0 {
		return 0
	}
	if uint64(seconds) >= uint64(MaxTime)/nanosPerSecond {
		return MaxTime
	}
	return Time(uint64(seconds)*nanosPerSecond + uint64(t.Nanosecond()))
}

// UTC converts t. A leap second, which time.Time cannot name, maps to the last
// instant before it, so that the order of times is kept.
func (t Time) UTC() time.Time {
	seconds, nanos := int64(uint64(t)/nanosPerSecond), int64(uint64(t)%nanosPerSecond)
	offset, inLeap := leaps().offsetAtTAI(seconds)
	if inLeap {
		return time.Unix(seconds-offset, -1).UTC()
	}
	return time.Unix(seconds-offset, nanos).UTC()
}

// ParseTime reads RFC 3339 with any offset.
func ParseTime(text string) (Time, error) {
	t, err := time.Parse(time.RFC3339Nano, text)
	if err != nil {
		return 0, fmt.Errorf("%.60q is not an RFC 3339 time such as 2024-01-01T08:00:00Z", text)
	}
	return FromUTC(t), nil
}

// String is RFC 3339 in UTC with nine decimals.
func (t Time) String() string {
	if t == 0 {
		return "unknown"
	}
	return t.UTC().Format("2006-01-02T15:04:05.000000000Z")
}

// MarshalText gives the form of String, so that JSON shows RFC 3339.
func (t Time) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText reads what MarshalText writes.
func (t *Time) UnmarshalText(text []byte) (err error) {
	if *t = 0; string(text) != t.String() {
		*t, err = ParseTime(string(text))
	}
	return err
}

// Add saturates rather than wrapping.
func (t Time) Add(d time.Duration) Time {
	if d < 0 {
		return t - min(t, Time(-d))
	}
	return t + min(MaxTime-t, Time(d))
}

// Sub returns t - earlier, saturating at 292 years either way.
func (t Time) Sub(earlier Time) time.Duration {
	if t < earlier {
		return -earlier.Sub(t)
	}
	return time.Duration(min(t-earlier, math.MaxInt64))
}

// Ticks is t in a track's timescale, to the nearest tick.
func (t Time) Ticks(timescale uint32) int64 {
	return int64(Rescale(uint64(t), nanosPerSecond, uint64(timescale)))
}

// NextTick is the first tick whose time is not before t.
func (t Time) NextTick(timescale uint32) int64 {
	ticks := t.Ticks(timescale)
	if FromTicks(ticks, timescale) < t {
		ticks++
	}
	return ticks
}

// FromTicks is the inverse of Ticks.
func FromTicks(ticks int64, timescale uint32) Time {
	return Time(Rescale(uint64(max(ticks, 0)), uint64(timescale), nanosPerSecond))
}

// Rescale converts a count between two rates, rounding, and saturating on overflow.
func Rescale(count, from, to uint64) uint64 {
	high, low := bits.Mul64(count, to)
	low, carry := bits.Add64(low, from/2, 0)
	if high += carry; high >= from {
		return math.MaxUint64
	}
	quotient, _ := bits.Div64(high, low, from)
	return quotient
}
