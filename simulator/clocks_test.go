package simulator

import (
	"slices"
	"testing"
	"time"

	"github.com/pion/rtcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTimestampJump(t *testing.T) {
	for query, want := range map[string][2]map[int]int{
		"fault=ts-jump": {{3000: 298, 3000 + 3600*90000: 1}, {160 + 3600*8000: 1}},
		"fault=ts-jump:video&by=-2s&after=1s&every=4s": {{3000: 296, 3000 - 2*90000: 3}, {}},
		"fault=ts-jump:audio&by=+1s":                   {{3000: 299}, {160 + 8000: 1}},
	} {
		onWire(t, query+"&audio=pcma", func(t *testing.T, got capture, _ Ledger) {
			assert.Equal(t, want[0], tally(steps(got.pictures(t, H264), pictureStep)))
			audio := tally(steps(got.rtp(t, audioTrack), timestampStep))
			delete(audio, 160)
			assert.Equal(t, want[1], audio)
		})
	}
}

func TestClockDrift(t *testing.T) {
	for query, want := range map[string][2]float64{
		"fault=clock-drift": {200, 200}, "fault=clock-drift:video&ppm=-500": {-500, 0}, "fault=clock-drift:audio&ppm=50000": {0, 50000},
	} {
		onWire(t, query+"&audio=pcma", func(t *testing.T, got capture, _ Ledger) {
			assert.Equal(t, []int{3000}, kinds(steps(got.pictures(t, H264), pictureStep)))
			for track, rate := range []float64{90000, 8000} {
				packets := got.rtp(t, track)
				first, last := packets[0], packets[len(packets)-1]
				assert.InDelta(t, want[track], (float64(timestampStep(first, last))/rate/(last.at-first.at).Seconds()-1)*1e6, 1)
			}
		})
	}
}

func TestCameraClock(t *testing.T) {
	const absent = time.Duration(1)
	// The error of the reports before and after five seconds.
	for query, want := range map[string][2]time.Duration{
		"wrong-date": {-24 * time.Hour, -24 * time.Hour}, "step&by=90s": {0, 90 * second}, "late": {absent, 0}, "missing": {absent, absent},
	} {
		simulate(t, Config{}, func(t *testing.T, r rig) {
			got := r.watch("fault=camera-clock:"+query, 10*second)
			for i, half := range []capture{got.between(0, 5*second), got.between(5*second, time.Hour)} {
				reports := half.reports(t, videoTrack)
				assert.Equal(t, want[i] == absent, len(reports) == 0, query)
				for _, report := range reports {
					assert.WithinDuration(t, r.start.Add(report.at+want[i]), report.wall, time.Microsecond, query)
				}
			}
		})
	}
	onWire(t, "fault=camera-clock:malformed", func(t *testing.T, got capture, _ Ledger) {
		reports := where(got, func(a arrival) bool { return a.channel == 1 })
		require.NotEmpty(t, reports)
		_, err := rtcp.Unmarshal(reports[0].data)
		assert.Error(t, err)
	})
}

func TestTimestampWrap(t *testing.T) {
	onWire(t, "fault=ts-wrap&audio=pcma&after=3s", func(t *testing.T, got capture, _ Ledger) {
		for track := range 2 {
			packets := got.rtp(t, track)
			wrap := slices.Index(steps(packets, func(a, b rtpPacket) bool { return b.Timestamp < a.Timestamp }), true)
			require.Positive(t, wrap)
			assert.InDelta(t, 3*second, packets[wrap].at, float64(40*ms))
			assert.Less(t, packets[wrap].SequenceNumber, packets[0].SequenceNumber)
			assert.Equal(t, []int{1}, kinds(steps(packets, sequenceStep)))
		}
		assert.Equal(t, []int{3000}, kinds(steps(got.pictures(t, H264), pictureStep)))
	})
}

func TestSSRCChange(t *testing.T) {
	for variant, want := range map[string]struct{ changes, jumps int }{"timed&after=1s&every=4s": {3, 0}, "key": {10, 0}, "rebase": {1, 1}} {
		onWire(t, "fault=ssrc-change:"+variant, func(t *testing.T, got capture, _ Ledger) {
			pictures := got.pictures(t, H264)
			assert.Equal(t, want.changes, tally(steps(pictures, func(a, b picture) bool { return a.SSRC != b.SSRC }))[true])
			assert.Equal(t, 299-want.jumps, tally(steps(pictures, pictureStep))[3000])
		})
	}
}

func TestVariableFPS(t *testing.T) {
	onWire(t, "fault=variable-fps&fps=25&variable-fps.fps=5&after=1s&for=2s&every=4s", func(t *testing.T, got capture, _ Ledger) {
		assert.Equal(t, []int{1}, kinds(steps(got.pictures(t, H264), numberStep)))
		for start, want := range map[time.Duration]int{1: 18000, 3: 3600, 5: 18000, 7: 3600} {
			assert.Equal(t, []int{want}, kinds(steps(got.between(start*1e9, (start+2)*1e9).pictures(t, H264), pictureStep)))
		}
	})
}

func TestAudioAbsent(t *testing.T) {
	// Whether there is audio before and after five seconds, then video before.
	for variant, want := range map[string][3]bool{
		"never": {false, false, true}, "stops": {true, false, true}, "late": {false, true, true}, "early": {true, true, false},
	} {
		onWire(t, "fault=audio-absent:"+variant, func(t *testing.T, got capture, _ Ledger) {
			before, after := got.between(0, 5*second), got.between(5*second, time.Hour)
			assert.Equal(t, want, [3]bool{len(before.rtp(t, audioTrack)) > 0, len(after.rtp(t, audioTrack)) > 0, len(before.rtp(t, videoTrack)) > 0})
			assert.NotEmpty(t, keyPictures(after.pictures(t, H264)))
		})
	}
}
