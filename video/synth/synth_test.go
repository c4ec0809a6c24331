package synth

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"image"
	"image/draw"
	"math"
	"math/rand/v2"
	"os/exec"
	"testing"
	"time"

	"github.com/Eyevinn/mp4ff/avc"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

var start = time.Date(2030, 4, 5, 23, 59, 59, 0, time.UTC)

func stampOf(n int) Stamp {
	return Stamp{Number: uint32(n), Captured: start.Add(time.Duration(n) * time.Second / 30)}
}

// decode runs NAL units through ffmpeg, which must have nothing to warn about.
func decode(t *testing.T, units [][]byte, outputArgs ...string) []byte {
	t.Helper()
	args := append([]string{"-v", "warning", "-err_detect", "explode", "-f", "h264", "-i", "-", "-fps_mode", "passthrough"}, outputArgs...)
	cmd := exec.Command("ffmpeg", append(args, "-f", "rawvideo", "-")...)
	cmd.Stdin = bytes.NewReader(bytes.Join(append([][]byte{nil}, units...), []byte{0, 0, 0, 1}))
	var warnings bytes.Buffer
	cmd.Stderr = &warnings
	out, err := cmd.Output()
	require.NoError(t, err, "ffmpeg (`make test` installs it): %s", &warnings)
	require.Empty(t, warnings.String())
	return out
}

// planes renders a canvas as the yuv420p that a decoder must produce.
func planes(f Format, c *canvas) []byte {
	var y, cb, cr []byte
	for i := range f.Width * f.Height {
		y = append(y, byte(c.cell(i%f.Width/4, i/f.Width/4)))
	}
	for i := range f.Width * f.Height / 4 {
		b := c.at(i%(f.Width/2)/8, i/(f.Width/2)/8)
		cb, cr = append(cb, b.cb), append(cr, b.cr)
	}
	return bytes.Join([][]byte{y, cb, cr}, nil)
}

func TestBlue(t *testing.T) {
	for _, f := range []Format{{Width: 2, Height: 2}, {Width: 322, Height: 182}, {Width: 3840, Height: 2160}} {
		b, err := NewBlue(f.Width, f.Height)
		require.NoError(t, err)
		assert.Less(t, len(b.Picture(0)), 25_000)
		assert.Less(t, len(b.Picture(1)), 12)
		got := decode(t, [][]byte{b.SPS(), b.PPS(), b.Picture(0), b.Picture(1), b.Picture(2)})
		assert.True(t, bytes.Equal(bytes.Repeat(planes(f, newCanvas(f, blue)), 3), got), "%+v", f)

		sps, err := avc.ParseSPSNALUnit(b.SPS(), true)
		require.NoError(t, err)
		assert.True(t, sps.VUI.BitstreamRestrictionFlag)
		assert.Zero(t, sps.VUI.MaxNumReorderFrames)
	}
}

func TestBadFormatsAreRefused(t *testing.T) {
	for f, reason := range map[Format]string{
		{Width: 0, Height: 180}:                                     "at least 2",
		{Width: 321, Height: 180}:                                   "even",
		{Width: 16384, Height: 16384}:                               "larger than",
		{Width: math.MaxInt - 1, Height: 2}:                         "larger than",
		{Width: 320, Height: 180, FPS: -1}:                          "frame rate",
		{Width: 320, Height: 180, Profile: 1}:                       "profile",
		{Width: 320, Height: 180, Profile: Baseline, BFrames: true}: "no B-frames",
	} {
		_, err := NewCard(f, true)
		assert.ErrorContains(t, err, reason)
	}
	_, err := NewBlue(3, 3)
	assert.ErrorContains(t, err, "even")
}

func TestAnyMosaicDecodesExactly(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	f := Format{Width: 96, Height: 80}
	units, want := [][]byte{f.SPS(), f.PPS()}, []byte(nil)
	previous := newCanvas(f, black)
	for n := range 200 {
		c := newCanvas(f, black)
		for i := range c.blocks {
			b := colour{uint8(random.IntN(16) * lumaStep), uint8(random.IntN(64) * flatStep), uint8(random.IntN(2) * flatStep)}.macroblock()
			for range random.IntN(3) * random.IntN(8) {
				b.luma[random.IntN(4)][random.IntN(4)] = uint8(random.IntN(16) * lumaStep)
			}
			c.blocks[i] = []macroblock{b, b, previous.blocks[i], c.blocks[max(i-1, 0)]}[random.IntN(4)]
		}
		h := sliceHeader{kind: Kind(min(n%4, 1)), frameNum: n % 4, keyID: n}
		units, want = append(units, appendSlice(nil, f, h, c, previous)), append(want, planes(f, c)...)
		previous = c
	}
	assert.True(t, bytes.Equal(want, decode(t, units)))
}

func TestCardDecodesExactlyAndReadsBack(t *testing.T) {
	const first = 1<<24 - 5
	for _, f := range []Format{
		{Width: 320, Height: 180, FPS: 30},
		{Width: 160, Height: 90, Profile: High, AlternatePPS: true},
		{Width: 350, Height: 288, BFrames: true},
		{Width: 320, Height: 240, BFrames: true, UnevenOrder: true},
		{Width: 720, Height: 1280, Profile: Main},
		{Width: 1920, Height: 1080, FPS: 25},
	} {
		t.Run(fmt.Sprintf("%+v", f), func(t *testing.T) {
			card, err := NewCard(f, true)
			require.NoError(t, err)
			order, kinds := []int{0, 1, 2, 3, 4, 5, 6, 7}, []Kind{Key, Predicted, Predicted, Predicted, Predicted, Key, Key, Predicted}
			if f.BFrames {
				order, kinds = []int{0, 3, 1, 2, 5, 4, 6, 7}, []Kind{Key, Predicted, Bidirectional, Bidirectional, Predicted, Bidirectional, Key, Predicted}
			}
			units, want := [][]byte{f.SPS(), f.PPS()}, []byte(nil)
			for i, n := range order {
				stamp := stampOf(first + n)
				units = append(units, stamp.AppendH264(nil), card.AppendPicture(nil, kinds[i], stamp), AppendFiller(nil, 2+i*1000))
				c := newCanvas(f, black)
				card.layout.draw(c, stampOf(first+i))
				want = append(want, planes(f, c)...)
			}
			assert.True(t, bytes.Equal(want, decode(t, units)))

			const width, height = 214, 130
			scaled := decode(t, units, "-vf", fmt.Sprintf("scale=%d:%d", width, height), "-pix_fmt", "rgba")
			for i := range order {
				number, ok := ReadFrameNumber(&image.RGBA{Pix: scaled[i*4*width*height:], Stride: 4 * width, Rect: image.Rect(7, 9, 7+width, 9+height)})
				assert.True(t, ok)
				assert.EqualValues(t, first+i, number)
			}
		})
	}
}

func TestCardOfAnySizeCanBeDrawn(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f := Format{Width: 2 * rapid.IntRange(1, 500).Draw(t, "width"), Height: 2 * rapid.IntRange(1, 500).Draw(t, "height")}
		stamp := Stamp{Number: rapid.Uint32().Draw(t, "number"), Captured: start}
		card, err := NewCard(f, true)
		require.NoError(t, err)
		require.NotContains(t, string(card.AppendPicture(nil, Key, stamp)), "\x00\x00\x01")
		if f.Width >= 160 && f.Height >= 90 {
			number, ok := ReadFrameNumber(&image.Gray{Pix: planes(f, card.newest), Stride: f.Width, Rect: image.Rect(0, 0, f.Width, f.Height)})
			require.True(t, ok)
			require.Equal(t, stamp.Number, number)
		}
	})
}

func TestOtherPicturesHaveNoNumber(t *testing.T) {
	for _, fill := range []image.Image{image.Black, image.White, image.Transparent} {
		img := image.NewRGBA(image.Rect(0, 0, 320, 180))
		draw.Draw(img, img.Rect, fill, image.Point{}, draw.Src)
		_, ok := ReadFrameNumber(img)
		assert.False(t, ok)
	}
	_, ok := ReadFrameNumber(image.NewRGBA(image.Rectangle{}))
	assert.False(t, ok)
}

func TestDefaultCardLeavesRoomForFiller(t *testing.T) {
	card, err := NewCard(Format{Width: 320, Height: 180, FPS: 30}, true)
	require.NoError(t, err)
	var second []byte
	for n := range 30 {
		second = card.AppendPicture(stampOf(n).AppendH264(second), Kind(min(n, 1)), stampOf(1_000_000+n))
	}
	t.Logf("%d bytes a second", len(second))
	assert.Less(t, len(second), 15_000)
}

func TestStampRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		// Small bytes provoke the escaping of start codes.
		fields := rapid.SliceOfN(rapid.ByteRange(0, 4), stampSize, stampSize).Draw(t, "fields")
		want := Stamp{Number: binary.BigEndian.Uint32(fields), Captured: time.Unix(0, int64(binary.BigEndian.Uint64(fields[4:])))}
		for _, unit := range [][]byte{want.AppendH264(nil), want.AppendH265(nil)} {
			got, ok := ReadSampleStamp(append([]byte{0, 0, 0, 1, 9, 0, 0, 0, byte(len(unit))}, unit...))
			require.True(t, ok)
			require.Equal(t, want, got)
		}
	})
}

func FuzzReadSampleStamp(f *testing.F) {
	f.Add(stampOf(1).AppendH264([]byte{0, 0, 0, 24}))
	f.Fuzz(func(t *testing.T, sample []byte) {
		if _, ok := ReadSampleStamp(sample); ok {
			require.Contains(t, string(sample), stampPrefix)
		}
	})
}

func BenchmarkCard(b *testing.B) {
	for _, f := range []Format{{Width: 320, Height: 180}, {Width: 1920, Height: 1080}} {
		b.Run(fmt.Sprint(f.Height), func(b *testing.B) {
			card, err := NewCard(f, true)
			require.NoError(b, err)
			var buf []byte
			total := 0
			for n := 0; b.Loop(); n++ {
				buf = card.AppendPicture(buf[:0], Kind(min(n%30, 1)), stampOf(n))
				total += len(buf)
			}
			b.ReportMetric(float64(total)/float64(b.N), "bytes/frame")
		})
	}
}
