package retime

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"reel/index"
)

const (
	ms       = uint64(time.Millisecond)
	tai2024  = 1704067237 * uint64(time.Second)
	ntp2024  = 1704067200*uint64(time.Second) + ntpEpoch
	frameGap = 40 * ms
)

func convert(t require.TestingT, c *Converter, in Timing) Timing {
	out, keep, err := c.Convert(in)
	require.NoError(t, err)
	require.True(t, keep)
	return out
}

func TestTimeThatRunsBackwardsCatchesUp(t *testing.T) {
	for _, delta := range []bool{false, true} {
		converter := Converter{Mode: NTP}
		var got []uint64
		for _, in := range []uint64{1000, 500, 500, 550, 1000, 1050} {
			got = append(got, (convert(t, &converter, Timing{ntp2024 + in*ms, None, delta}).PTS-tai2024)/ms)
		}
		assert.Equal(t, []uint64{1000, 1015, 1015, 1030, 1045, 1050}, got)
	}
}

func TestASmallStepBackIsNoBFrame(t *testing.T) {
	converter := Converter{Mode: TAI}
	for i := range uint64(100) {
		convert(t, &converter, Timing{i * frameGap, None, i > 0})
	}
	assert.Equal(t, 99*frameGap+15*ms, convert(t, &converter, Timing{99*frameGap - 60*ms, None, true}).PTS)
}

func TestNTPBeforeTheFirstSenderReport(t *testing.T) {
	converter := Converter{Mode: NTP}
	for _, pts := range []uint64{None, 0, 15_000 * ms} {
		_, keep, err := converter.Convert(Timing{PTS: pts})
		require.NoError(t, err)
		assert.False(t, keep)
	}
	_, _, err := converter.Convert(Timing{PTS: 15_001 * ms})
	require.ErrorIs(t, err, ErrNoSenderReports)
	assert.Equal(t, Timing{tai2024, None, false}, convert(t, &converter, Timing{PTS: ntp2024, DTS: 16_000 * ms}))
}

// pyramid lists the pictures strictly between two anchors, the middle one first.
func pyramid(low, high uint64) []uint64 {
	if high-low < 2 {
		return nil
	}
	middle := (low + high) / 2
	return append(append([]uint64{middle}, pyramid(low, middle)...), pyramid(middle, high)...)
}

func TestBFramesKeepTheirTiming(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pictures, anchor := []uint64{0}, uint64(0)
		for _, bFrames := range rapid.SliceOfN(rapid.SampledFrom([]uint64{0, 0, 1, 2, 3}), 1, 60).Draw(t, "b-frames") {
			next := anchor + bFrames + 1
			pictures, anchor = append(append(pictures, next), pyramid(anchor, next)...), next
		}
		withDTS := rapid.Bool().Draw(t, "with DTS")
		converter := Converter{Mode: rapid.SampledFrom([]Mode{NTP, StartAtFixedTime}).Draw(t, "mode"), Start: index.Time(tai2024)}
		for i, picture := range pictures {
			in, want := Timing{ntp2024 + picture*frameGap, None, i > 0}, Timing{tai2024 + picture*frameGap, None, i > 0}
			if withDTS {
				in.DTS, want.DTS = ntp2024+uint64(i)*frameGap-2*frameGap, tai2024+uint64(i)*frameGap-2*frameGap
			}
			require.Equal(t, want, convert(t, &converter, in))
		}
	})
}

func TestAnOpenGroupAtTheStartKeepsItsTiming(t *testing.T) {
	converter := Converter{Mode: TAI}
	for i, picture := range []uint64{4, 2, 3, 7, 5, 6} {
		in := Timing{tai2024 + picture*frameGap, tai2024 + uint64(i)*frameGap, i > 0}
		assert.Equal(t, in, convert(t, &converter, in))
	}
}

func TestKeyFramesAndDecodeTimesNeverFall(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		converter := Converter{Mode: rapid.SampledFrom([]Mode{TAI, StartAtFixedTime}).Draw(t, "mode")}
		times := rapid.OneOf(rapid.Uint64Range(0, 900*ms), rapid.Uint64Range(0, None-1))
		var latest, latestDTS, previous uint64
		for range 50 {
			in := Timing{times.Draw(t, "pts"), times.Draw(t, "dts"), rapid.Bool().Draw(t, "delta")}
			out := convert(t, &converter, in)
			require.NotEqual(t, None, out.PTS)
			if !in.Delta && in.PTS != previous {
				require.GreaterOrEqual(t, out.PTS, latest)
			}
			if out.DTS != None {
				require.GreaterOrEqual(t, out.DTS, latestDTS)
				latestDTS = out.DTS
			}
			latest, previous = max(latest, out.PTS), in.PTS
		}
	})
}

func TestOnlyALiveStreamFollowsTheClock(t *testing.T) {
	for _, ppm := range []int64{-500, 20, 500} {
		var now index.Time
		clock := func() index.Time { return now }
		live, file := Converter{Mode: StartAtCurrentTime, Live: true, Now: clock}, Converter{Mode: StartAtCurrentTime, Now: clock}
		var previous uint64
		for i := range uint64(4 * 3600 * 25) {
			in := Timing{uint64(int64(i*frameGap) + int64(i*frameGap)/1e6*ppm), None, false}
			captured := tai2024 + i*frameGap
			now = index.Time(captured + i%97*5*ms) // delays of up to half a second
			fromFile, _, _ := file.Convert(in)
			out, _, _ := live.Convert(in)
			if fromFile.PTS != tai2024+in.PTS || distance(out.PTS, captured) > 100*ms || i > 0 && distance(out.PTS-previous, frameGap) > ms/10 {
				t.Fatalf("at %d ppm, frame %d captured at %d became %d (live) and %d", ppm, i, captured, out.PTS, fromFile.PTS)
			}
			previous = out.PTS
		}
	}
}
