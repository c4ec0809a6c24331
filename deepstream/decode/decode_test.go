//go:build gstreamer

package decode

import (
	"errors"
	"fmt"
	"image"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"reel/deepstream/detecttest"
	"reel/index"
	"reel/internal/reeltest"
	"reel/video"
	"reel/video/mpegts"
)

func TestPicturesAreThoseOfFFmpegWithTheirTimes(t *testing.T) {
	// The size is no multiple of a macroblock, so cropping and strides count.
	const width, height, pictures = 382, 286, 12
	for name, encoder := range map[string]string{
		"BT.709":     "libx264 -colorspace bt709 -color_primaries bt709 -color_trc bt709",
		"full range": "libx264 -pix_fmt yuvj420p",
		"H.265":      "libx265 -x265-params log-level=none",
	} {
		t.Run(name, func(t *testing.T) {
			clip := reeltest.Clip(t, fmt.Sprintf("-i %s -frames %d -s %dx%d -g 5 -preset veryfast -c:v %s", detecttest.Path(t, "people.mp4"), pictures, width, height, encoder))
			expected := reeltest.Output(t, reeltest.FFmpeg(t, strings.Fields("-i "+clip+" -pix_fmt rgba -f rawvideo -")...))
			var canvas image.RGBA
			count := 0
			compare := func(picture Picture) error {
				require.Equal(t, detecttest.Epoch.Add(time.Duration(count)*time.Second/10), picture.Time)
				picture.Draw(&canvas)
				require.Equal(t, image.Rect(0, 0, width, height), canvas.Rect)
				total := 0
				for i, level := range canvas.Pix {
					difference := int(level) - int(expected[count*len(canvas.Pix)+i])
					total += max(difference, -difference)
				}
				require.Less(t, float64(total)/(3*width*height), 2.0, "mean difference of picture %d", count)
				count++
				return nil
			}
			decoder := Decoder{Threads: 2}
			defer decoder.Close()
			st := reeltest.Folder(t)
			require.NoError(t, detecttest.Import(t.Context(), st, st.Name("gate"), clip, detecttest.Epoch))
			for _, sample := range samplesOf(t, st) {
				require.NoError(t, decoder.Decode(sample, compare))
			}
			require.NoError(t, decoder.Drain(compare))
			require.Equal(t, pictures, count)
		})
	}
}

func TestAPictureThatIsSpreadOverFramesIsOneSample(t *testing.T) {
	st, footage := reeltest.Folder(t), reeltest.Footage{Epoch: detecttest.Epoch, FrameBytes: video.MaxPayloadSize + 1000}
	require.NoError(t, footage.Record(t.Context(), st, st.Name("gate"), [2]int{0, 2}))
	samples := samplesOf(t, st)
	require.Len(t, samples, 2)
	for number, sample := range samples {
		require.Equal(t, footage.Time(number), sample.Time)
		require.Greater(t, len(sample.Data), video.MaxPayloadSize)
		require.Less(t, sample.Size, 1<<20, "filler does not count")
	}
}

const sps, idr, slice = "\x67\x42", "\x65\x88", "\x41\x9a"

// packet is a whole H.264 picture in MPEG-TS.
func packet(pts int64, units ...string) []byte {
	data := []byte("\x47\x40\x41\x10\x00\x00\x01\xe0\x00\x00\x80\x80\x05")
	data = append(data, byte(pts>>29)&0xe|0x21, byte(pts>>22), byte(pts>>14)|1, byte(pts>>7), byte(pts<<1)|1)
	for _, unit := range units {
		data = append(append(data, startCode...), unit...)
	}
	return append(data, make([]byte, mpegts.PacketSize-len(data))...)
}

func TestTransportTimesGoOnWhenTheirClockWraps(t *testing.T) {
	var splitter Splitter
	samples, err := splitter.Split(video.Frame{Time: detecttest.Epoch, Payload: slices.Concat(packet(1<<33-90_000, sps, idr), packet(90_000, slice))})
	require.NoError(t, err)
	samples = append(samples, splitter.Flush()...)
	require.Len(t, samples, 2)
	require.Equal(t, detecttest.Epoch.Add(2*time.Second), samples[1].Time)
}

func TestTransportWithoutParameterSetsSaysWhatToChange(t *testing.T) {
	_, err := new(Splitter).Split(video.Frame{Flags: index.RandomAccess, Time: detecttest.Epoch, Payload: slices.Concat(packet(0, idr), packet(1, slice))})
	require.ErrorContains(t, err, "config-interval=-1")
}

func samplesOf(t *testing.T, st reeltest.Store) (all []Sample) {
	reader, err := video.OpenReader(t.Context(), st, st.Name("gate"))
	require.NoError(t, err)
	defer reader.Close()
	info, err := reader.Info(t.Context())
	require.NoError(t, err)
	frames := reader.Frames(0, info.Tail)
	defer frames.Close()
	var splitter Splitter
	for {
		frame, err := frames.Next(t.Context())
		if errors.Is(err, io.EOF) {
			return all
		}
		require.NoError(t, err)
		samples, err := splitter.Split(frame)
		require.NoError(t, err)
		all = append(all, samples...)
	}
}

func FuzzSplit(f *testing.F) {
	var payloads [][]byte
	for buffer := range (reeltest.Footage{Epoch: detecttest.Epoch, Width: 160, Height: 96}).Buffers(0, 2) {
		payloads = append(payloads, append([]byte{}, buffer.Payload...))
	}
	f.Add(payloads[0], payloads[1])
	f.Add(packet(0, sps, idr), packet(1, slice))
	f.Fuzz(func(t *testing.T, key, next []byte) {
		var splitter Splitter
		first, _ := splitter.Split(video.Frame{Flags: index.RandomAccess, Time: detecttest.Epoch, Payload: key})
		second, _ := splitter.Split(video.Frame{Time: detecttest.Epoch + 1, Payload: next})
		for i, sample := range slices.Concat(first, second, splitter.Flush()) {
			require.True(t, i > 0 || sample.Key && sample.Break)
			require.LessOrEqual(t, sample.Size, len(sample.Data))
		}
	})
}
