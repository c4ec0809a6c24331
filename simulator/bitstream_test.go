package simulator

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/Eyevinn/mp4ff/avc"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestLongGOP(t *testing.T) {
	simulate(t, Config{}, func(t *testing.T, r rig) {
		got := r.watch("fault=long-gop&gap=10s&target_rate_kilobytes_per_sec=0", 100*second)
		assert.Len(t, keyPictures(got.between(0, 2*second).pictures(t, H264)), 2)
		gaps := steps(keyPictures(got.between(2*second, 100*second).pictures(t, H264)), numberStep)
		assert.GreaterOrEqual(t, slices.Min(gaps), 5*30)
		assert.LessOrEqual(t, slices.Max(gaps), 15*30)
		assert.Greater(t, len(kinds(gaps)), 2)
	})
}

func TestBFramesAreSentOutOfOrder(t *testing.T) {
	for variant, orderSteps := range map[string]int{"even": 1, "uneven": 5} {
		onWire(t, "fault=b-frames:"+variant, func(t *testing.T, got capture, _ Ledger) {
			pictures := got.pictures(t, H264)
			gop := pictures[slices.IndexFunc(pictures, picture.key):][:30]
			assert.Equal(t, []int{9000, -6000, 3000, 12000, -6000}, steps(gop[:6], pictureStep))
			sps, err := avc.ParseSPSNALUnit(gop[0].units[0], true)
			require.NoError(t, err)
			spsByID := map[uint32]*avc.SPS{0: sps}
			pps, err := avc.ParsePPSNALUnit(gop[0].units[1], spsByID)
			require.NoError(t, err)
			orders := make([]int, 30)
			for _, p := range gop {
				header, err := avc.ParseSliceHeader(where(p.units, H264.isSlice)[0], spsByID, map[uint32]*avc.PPS{0: pps})
				require.NoError(t, err)
				orders[p.Number%30] = int(header.PicOrderCntLsb)
			}
			assert.IsIncreasing(t, orders)
			assert.Len(t, kinds(steps(orders, func(a, b int) int { return b - a })), orderSteps)
		})
	}
}

func TestSPSChange(t *testing.T) {
	for variant, want := range map[string]struct {
		width, profile int
		samePPS        bool
	}{"resolution": {640, 66, true}, "profile": {320, 100, true}, "pps": {320, 66, false}} {
		onWire(t, "after=3s&every=3s&fault=sps-change:"+variant, func(t *testing.T, got capture, _ Ledger) {
			keys := keyPictures(got.pictures(t, H264))
			sps, err := avc.ParseSPSNALUnit(keys[3].units[0], true)
			require.NoError(t, err)
			assert.Equal(t, []int{want.width, want.profile}, []int{int(sps.Width), int(sps.Profile)})
			assert.Equal(t, want.samePPS, bytes.Equal(keys[2].units[1], keys[3].units[1]))
			assert.Equal(t, keys[2].units[:2], keys[6].units[:2], "it changes back")
		})
	}
	simulate(t, Config{}, func(t *testing.T, r rig) {
		const query = "fault=disconnect,sps-change&after=1s&for=1s"
		before := r.dial(query).play()
		before.after(2 * second)
		assert.NotEqual(t, before.sdp, r.dial(query).play().sdp)
	})
}

func TestFaultyBitstreamsStillDecode(t *testing.T) {
	t.Parallel()
	for _, query := range []string{
		"fault=b-frames:uneven,long-gop,variable-fps&after=1s&gap=3s&variable-fps.fps=20",
		"fault=b-frames,sps-change:resolution:profile:pps&after=1s&every=1s&key_frame_interval_max=11",
	} {
		var stream [][]byte
		simulate(t, Config{}, func(t *testing.T, r rig) {
			pictures := r.watch(query, 6*second).pictures(t, H264)
			keys := keyPictures(pictures)
			for _, p := range where(pictures, func(p picture) bool { return p.at >= keys[0].at && p.at <= keys[len(keys)-1].at }) {
				stream = append(stream, p.units...)
			}
		})
		path := filepath.Join(t.TempDir(), "stream.h264")
		require.NoError(t, os.WriteFile(path, bytes.Join(append([][]byte{nil}, stream...), []byte{0, 0, 1}), 0o600))
		pictures := ffmpeg(t, "-i "+path+strings.Replace(greyFrames, "-frames:v 20", "", 1))
		requireCountingCard(t, pictures, len(where(stream, H264.isSlice)))
	}
}

// eachCodec runs check on the test card and on an H.265 clip.
func eachCodec(t *testing.T, check func(t *testing.T, r rig, codec Codec)) {
	for codec, name := range map[Codec]string{H264: "", H265: "open-gop"} {
		t.Run(string(codec), func(t *testing.T) {
			simulate(t, Config{File: clipPath(t, name)}, func(t *testing.T, r rig) { check(t, r, codec) })
		})
	}
}

func TestMarkerQuirks(t *testing.T) {
	eachCodec(t, func(t *testing.T, r rig, codec Codec) {
		for variant, want := range map[string]struct{ parameterSet, late bool }{"sei": {false, true}, "params": {true, true}, "early": {false, false}} {
			groups := r.watch("fault=marker-quirks:"+variant+"&target_rate_kilobytes_per_sec=0", 3*second).pictures(t, codec)[5:]
			strays := 0
			for i := 1; i < len(groups)-1; i++ {
				if unit := groups[i].units[0]; !slices.ContainsFunc(groups[i].units, codec.isSlice) {
					strays++
					assert.Len(t, groups[i].units, 1)
					assert.True(t, variant == "early" || want.parameterSet == codec.isParameterSet(unit), variant)
					assert.Equal(t, groups[i].Timestamp, groups[map[bool]int{true: i - 1, false: i + 1}[want.late]].Timestamp, variant)
				}
			}
			assert.GreaterOrEqual(t, strays, 4, variant)
		}
		never := r.watch("fault=marker-quirks:never", second)
		assert.NotEmpty(t, never.rtp(t, videoTrack))
		assert.Empty(t, never.pictures(t, codec))
	})
}

func TestOddPacking(t *testing.T) {
	eachCodec(t, func(t *testing.T, r rig, codec Codec) {
		// firstKey returns the first key frame and the packets that carried it.
		firstKey := func(variant string) (picture, []rtpPacket, SentFrame) {
			query := "fault=odd-packing:" + variant
			got, frames := r.watch(query, second), r.ledger(query).Frames
			i := slices.IndexFunc(frames, func(f SentFrame) bool { return f.Key })
			key := got.pictures(t, codec)[i]
			return key, where(got.rtp(t, videoTrack), func(p rtpPacket) bool { return p.at == key.at }), frames[i]
		}
		for variant, startCode := range map[string][]byte{"joined": {0, 0, 0, 1}, "joined-short": {0, 0, 1}} {
			key, packets, sent := firstKey(variant)
			require.Len(t, key.units, 1)
			assert.GreaterOrEqual(t, len(packets), 3)
			units := bytes.Split(key.units[0], startCode)
			assert.True(t, codec.isParameterSet(units[0]))
			assert.Equal(t, sent.Hash, codec.HashPicture(units))
		}
		key, packets, sent := firstKey("aggregated")
		assert.Greater(t, len(depacketize(codec, nil, packets[0].Payload)), 2)
		assert.Equal(t, sent.Size, totalSize(key.units))

		_, packets, _ = firstKey("jumbo")
		assert.NotEmpty(t, where(packets, func(p rtpPacket) bool { return p.MarshalSize() == 65535 }))

		key, _, sent = firstKey("large")
		assert.Greater(t, totalSize(key.units), 3_000_000)
		assert.Equal(t, sent.Hash, codec.HashPicture(key.units))
	})
}
