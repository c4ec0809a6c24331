package watch

import (
	"bytes"
	"cmp"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"reel/index"
	"reel/video"
	"reel/video/fmp4"
)

func storedFrame(buffer video.Buffer, first bool) video.Frame {
	frame := video.Frame{Time: buffer.Time, Payload: buffer.Payload}
	if first {
		frame.Flags = index.Discontinuity
	}
	return frame
}

// Whatever the gaps, rates, sizes and reordering of its runs, a recording comes out whole, with no hole, and with its own times.
func TestRemuxedVideoHasNoHolesAndKeepsItsTimes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var pictures []picture
		var times []int64
		remux := remuxer{eager: rapid.Bool().Draw(t, "eager"), emit: func(n notice, media []byte) error {
			samples, err := fmp4.AppendSamples(nil, media, nil)
			require.Len(t, samples, len(n.Pictures))
			for i, sample := range samples {
				assert.InDelta(t, n.Pictures[i].Media, float64(sample.DecodeTime+int64(sample.CompositionOffset))/fmp4.VideoTimescale, 1e-9)
			}
			pictures = append(pictures, n.Pictures...)
			return err
		}}
		run := footage
		for range rapid.IntRange(1, 4).Draw(t, "runs") {
			run.FPS, run.BFrames = rapid.SampledFrom([]int{1, 5, 25, 30}).Draw(t, "fps"), rapid.Bool().Draw(t, "reordered")
			run.Width, run.GOP = rapid.SampledFrom([]int{160, 176}).Draw(t, "width"), rapid.IntRange(1, 6).Draw(t, "gop")
			count, first := rapid.IntRange(1, 10).Draw(t, "frames"), true
			for buffer := range run.Buffers(0, count) {
				require.NoError(t, remux.add(storedFrame(buffer, first)))
				times, first = append(times, buffer.Time.UTC().UnixMilli()), false
			}
			run.Epoch = run.Time(count).Add(time.Duration(rapid.IntRange(0, 100_000).Draw(t, "gap")) * time.Second)
		}
		require.NoError(t, remux.flush())

		slices.Sort(times)
		slices.SortFunc(pictures, func(a, b picture) int { return cmp.Compare(a.Media, b.Media) })
		require.Len(t, pictures, len(times))
		end := float64(firstSecond)
		for i, shown := range pictures {
			assert.Equal(t, times[i], shown.Time)
			assert.InDelta(t, end, shown.Media, 1e-4)
			end = shown.Media + shown.Duration
		}
	})
}

func FuzzRemuxer(f *testing.F) {
	var seeds [][]byte
	for buffer := range footage.Buffers(0, 2) {
		seeds = append(seeds, bytes.Clone(buffer.Payload))
	}
	f.Add(seeds[0], seeds[1], true)
	f.Fuzz(func(t *testing.T, first, second []byte, eager bool) {
		remux := remuxer{sound: true, eager: eager, emit: func(_ notice, media []byte) error {
			assert.NotEmpty(t, media)
			return nil
		}}
		for _, payload := range [][]byte{first, second, first} {
			if remux.add(video.Frame{Time: footage.Epoch, Payload: payload}) != nil {
				return
			}
		}
		assert.NoError(t, remux.flush())
	})
}
