package simulator

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/Eyevinn/mp4ff/avc"
	"github.com/bluenviron/mediacommon/v2/pkg/codecs/g711"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	second = time.Second
	ms     = time.Millisecond
)

func kinds[T comparable](values []T) []T { return slices.Collect(maps.Keys(tally(values))) }

func keyPictures(pictures []picture) []picture { return where(pictures, picture.key) }

func TestHealthyCamera(t *testing.T) {
	simulate(t, Config{}, func(t *testing.T, r rig) {
		got := r.watch("", 10*second)
		pictures, ledger := got.pictures(t, H264), r.ledger("")
		require.Len(t, pictures, 300)
		assert.Equal(t, []int{1}, kinds(steps(got.rtp(t, videoTrack), sequenceStep)))
		assert.Equal(t, []int{1}, kinds(steps(pictures, numberStep)))
		assert.Equal(t, []int{3000}, kinds(steps(pictures, pictureStep)))
		assert.Equal(t, []int{30}, kinds(steps(keyPictures(pictures), numberStep)))

		size, firstKey := 0, slices.IndexFunc(pictures, picture.key)
		assert.Less(t, firstKey, 30)
		for i, p := range pictures {
			size += totalSize(p.units)
			assert.True(t, p.Captured.Equal(r.start.Add(p.at)), "a frame is sent as it is captured")
			number, err := r.server.FrameAt(cameraURL(""), p.Captured)
			require.NoError(t, err)
			assert.Equal(t, p.Number, number)
			assert.Equal(t, SentFrame{
				Session: 1, Number: p.Number, Captured: p.Captured, Sent: p.Captured, Key: p.key(), Whole: true,
				Decodable: i >= firstKey, Size: totalSize(p.units), Hash: H264.HashPicture(p.units),
			}, ledger.Frames[i])
		}
		assert.InEpsilon(t, 250_000, size, 0.01)

		reports := got.reports(t, videoTrack)
		assert.InDelta(t, 10, len(reports), 1)
		for _, report := range reports {
			same := where(pictures, func(p picture) bool { return p.at == report.at })[0]
			assert.Equal(t, same.Timestamp, report.RTPTime)
			assert.Equal(t, same.SSRC, report.SSRC)
			assert.WithinDuration(t, same.Captured, report.wall, time.Microsecond)
			assert.Len(t, got.between(0, report.at).rtp(t, videoTrack), int(report.PacketCount))
		}
	})
}

func TestCamerasKeepTheirOwnTime(t *testing.T) {
	simulate(t, Config{}, func(t *testing.T, r rig) {
		twin := r.dial("fps=30&camera=1").play()
		first := keyPictures(r.watch("camera=1&fps=30", second).pictures(t, H264))[0]
		assert.Equal(t, first.units[:4], keyPictures(twin.after(0).pictures(t, H264))[0].units[:4])
		twin.socket.Close()

		time.Sleep(time.Hour - second)
		later := keyPictures(r.watch("camera=1&fps=30", second).pictures(t, H264))[0]
		assert.Equal(t, first.Number+3600*30, later.Number)
		assert.NotEqual(t, first.SSRC, later.SSRC)

		var framePhases, keyPhases []time.Duration
		for i := range 20 {
			at := keyPictures(r.watch(fmt.Sprint("camera=", i), second).pictures(t, H264))[0].at
			framePhases, keyPhases = append(framePhases, at%(second/30)/ms), append(keyPhases, at%second/(33*ms))
		}
		assert.Greater(t, len(kinds(framePhases)), 10)
		assert.Greater(t, len(kinds(keyPhases)), 10)
	})
}

func TestSeedDecidesEveryByte(t *testing.T) {
	var runs []capture
	for _, seed := range []uint64{7, 7, 8} {
		simulate(t, Config{Seed: seed}, func(_ *testing.T, r rig) {
			runs = append(runs, r.watch("fault=packet-loss,ssrc-change:key&percent=20", 2*second))
		})
	}
	assert.Equal(t, runs[0], runs[1])
	assert.NotEqual(t, runs[0], runs[2])
}

func TestQueryParameters(t *testing.T) {
	simulate(t, Config{Width: 480, KeyFrameIntervalMax: 5}, func(t *testing.T, r rig) {
		pictures := r.watch("width=wide&height=270&fps=12.9&key_frame_interval_max=&target_rate_kilobytes_per_sec=50.5", 5*second).pictures(t, H264)
		assert.Len(t, pictures, 60)
		assert.Equal(t, []int{5}, kinds(steps(keyPictures(pictures), numberStep)))
		assert.InDelta(t, 50500/12, totalSize(pictures[30].units), 2)
		sps, err := avc.ParseSPSNALUnit(keyPictures(pictures)[0].units[0], true)
		require.NoError(t, err)
		assert.Equal(t, []uint{480, 270}, []uint{sps.Width, sps.Height})

		sliceSize := func(query string) int { return len(keyPictures(r.watch(query, second).pictures(t, H264))[0].units[3]) }
		assert.Less(t, sliceSize("show_clock=false")+200, sliceSize("show_clock=maybe"))
	})
}

func TestSlowClientLosesOnlyItsOwnVideo(t *testing.T) {
	simulate(t, Config{}, func(t *testing.T, r rig) {
		const query = "audio=pcma"
		slow, stuck := r.dial(query).play(), r.dial(query).play()
		time.Sleep(2 * second)
		<-slow.reading
		<-stuck.reading
		assert.Len(t, r.watch(query, 10*second).pictures(t, H264), 300)

		slow.reading <- struct{}{}
		got := slow.after(30*second).between(12*second, time.Hour)
		assert.InDelta(t, 30*50, len(got.rtp(t, audioTrack)), 2)
		resumed := got.pictures(t, H264)
		assert.True(t, resumed[0].key())
		assert.WithinDuration(t, r.start.Add(12*second), resumed[0].Captured, second)
		assert.Equal(t, 1, r.ledger(query).OpenSessions, "a client that never reads is dropped")
		stuck.reading <- struct{}{}
	})
}

func TestLedgerIsBounded(t *testing.T) {
	simulate(t, Config{LedgerFrames: 7}, func(t *testing.T, r rig) {
		pictures := r.watch("", 2*second).pictures(t, H264)
		ledger := r.ledger("")
		assert.Equal(t, 60, ledger.FramesSent)
		assert.Equal(t, 60-slices.IndexFunc(pictures, picture.key), ledger.FramesDecodable)
		require.Len(t, ledger.Frames, 7)
		for i, f := range ledger.Frames {
			assert.Equal(t, pictures[53+i].Number, f.Number)
		}
	})
}

func TestBeepsStartWithTheirFrames(t *testing.T) {
	for query, encoding := range map[string]string{"audio=pcma": "8 PCMA/8000", "fault=audio-g711:pcmu": "0 PCMU/8000"} {
		simulate(t, Config{}, func(t *testing.T, r rig) {
			c := r.dial(query).play()
			got := c.after(5 * second)
			assert.Contains(t, c.sdp, "a=rtpmap:"+encoding)
			packets, report := got.rtp(t, audioTrack), got.reports(t, audioTrack)[0]
			assert.Equal(t, []int{160}, kinds(steps(packets, timestampStep)))
			var encoded []byte
			for _, p := range packets {
				encoded = append(encoded, p.Payload...)
			}
			var alaw g711.Alaw
			var mulaw g711.Mulaw
			alaw.Unmarshal(encoded)
			mulaw.Unmarshal(encoded)
			pcm := map[byte][]byte{8: alaw, 0: mulaw}[packets[0].PayloadType]

			for _, p := range keyPictures(got.between(second, 4*second).pictures(t, H264)) {
				sample := int(p.Captured.Sub(report.wall)/(second/8000)) + int(int32(report.RTPTime-packets[0].Timestamp))
				loud := func(from, to int) bool {
					samples := slices.Collect(slices.Chunk(pcm[2*(sample+from):2*(sample+to)], 2))
					return slices.ContainsFunc(samples, func(s []byte) bool { return int8(s[0]) > 20 })
				}
				assert.Equal(t, []bool{false, true, true, false}, []bool{loud(-700, -2), loud(-2, 3), loud(790, 798), loud(803, 1500)})
			}
		})
	}
}

func TestClipsLoopWithTheirOwnTiming(t *testing.T) {
	for name, codec := range map[string]Codec{"h264": H264, "aac": H264, "h265-opus": H265, "open-gop": H265} {
		simulate(t, Config{File: clipPath(t, name)}, func(t *testing.T, r rig) {
			got := r.watch("", 20*second)
			pictures, frames := got.pictures(t, codec), r.ledger("").Frames
			require.Len(t, pictures, 20*clipLength)
			assert.Negative(t, slices.Min(steps(pictures, pictureStep)), "B-frames")
			firstKey := slices.IndexFunc(frames, func(f SentFrame) bool { return f.Key })
			for i, p := range pictures {
				assert.Equal(t, 3600*numberStep(pictures[0], p), pictureStep(pictures[0], p))
				assert.False(t, p.Captured.After(r.start.Add(p.at)))
				assert.Equal(t, codec.HashPicture(p.units), frames[i].Hash)
				assert.Equal(t, frames[i%clipLength].Hash, frames[i].Hash)
				assert.Equal(t, i >= firstKey && p.Number >= frames[firstKey].Number, frames[i].Decodable)
			}
			want := map[string][]int{"aac": {1024}, "h265-opus": {960}}[name]
			assert.Equal(t, want, kinds(steps(got.rtp(t, audioTrack), timestampStep)), "audio has no seam at the loop")
			assert.Empty(t, r.watch("audio=none", second).rtp(t, audioTrack))
		})
	}
}
