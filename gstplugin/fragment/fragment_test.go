package fragment

import (
	"bytes"
	"encoding/binary"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"reel/index"
	"reel/internal/reeltest"
	"reel/video/fmp4"
)

func box(kind string, body []byte, long bool) []byte {
	if long {
		return slices.Concat(binary.BigEndian.AppendUint64(append([]byte{0, 0, 0, 1}, kind...), uint64(longHeader+len(body))), body)
	}
	return slices.Concat(binary.BigEndian.AppendUint32(nil, uint32(shortHeader+len(body))), []byte(kind), body)
}

// piece is a Fragment that may be kept.
type piece struct {
	Meta
	bytes string
}

func push(t require.TestingT, cutter *Cutter, data []byte, meta Meta) (pieces []piece) {
	require.NoError(t, cutter.Push(data, meta, func(f Fragment) { pieces = append(pieces, piece{f.Meta, string(f.Init) + string(f.Media)}) }))
	return pieces
}

// recorded returns frames that count from time zero, as mp4mux's do.
func recorded(count int) (frames [][]byte) {
	for buffer := range (reeltest.Footage{Width: 160, Height: 96, GOP: 4, BFrames: true, Epoch: index.Time(time.Second)}).Buffers(0, count) {
		frames = append(frames, bytes.Clone(buffer.Payload))
	}
	return frames
}

func TestInputMayBeCutAnywhere(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		anyBox := func(kind string) []byte {
			return box(kind, rapid.SliceOfN(rapid.Byte(), 0, 20).Draw(t, kind), rapid.Bool().Draw(t, "64-bit"))
		}
		input, want := anyBox("mdat"), []string(nil)
		for range rapid.IntRange(1, 3).Draw(t, "movies") {
			ftyp, moov := anyBox("ftyp"), anyBox("moov")
			input = slices.Concat(input, ftyp, anyBox("free"), moov)
			for range rapid.IntRange(0, 3).Draw(t, "fragments") {
				moof, mdat := anyBox("moof"), anyBox("mdat")
				input, want = slices.Concat(input, anyBox("sidx"), moof, mdat), append(want, string(slices.Concat(ftyp, moov, moof, mdat)))
			}
		}
		var (
			cutter Cutter
			got    []string
		)
		for len(input) > 0 {
			size := rapid.IntRange(0, min(len(input), 40)).Draw(t, "cut")
			for _, p := range push(t, &cutter, input[:size], noMeta) {
				got = append(got, p.bytes)
			}
			input = input[size:]
		}
		require.Equal(t, want, got)
		require.Equal(t, 1, cutter.Dropped)
		require.False(t, cutter.Incomplete())
	})
}

func TestTheSamplesDecideWhatIsAKeyFrame(t *testing.T) {
	var cutter Cutter
	for i, frame := range recorded(9) {
		input := frame
		if i > 0 {
			_, input = fmp4.SplitInit(frame)
		}
		pieces := push(t, &cutter, input, Meta{Delta: i%2 == 0})
		require.Len(t, pieces, 1)
		assert.Equal(t, []any{i%4 != 0, string(frame)}, []any{pieces[0].Delta, pieces[0].bytes})
	}
}

func TestTimingComesFromTheMedia(t *testing.T) {
	var cutter Cutter
	moof, mdat := box("moof", nil, false), box("mdat", []byte("abc"), false)
	push(t, &cutter, slices.Concat(box("moov", nil, false), moof, mdat[:shortHeader]), noMeta)
	push(t, &cutter, []byte("a"), Meta{PTS: 30, DTS: 5, Duration: 10, Offset: 7, OffsetEnd: 8, Delta: true})
	push(t, &cutter, []byte("b"), Meta{PTS: 10, DTS: 15, Duration: 10, Offset: 8, OffsetEnd: 9, Discont: true})
	assert.Equal(t, []piece{{Meta{PTS: 10, DTS: 5, Duration: 30, Offset: 7, OffsetEnd: 9, Delta: true, Discont: true}, string(moof) + string(mdat)}},
		push(t, &cutter, []byte("c"), noMeta), "a key frame that is not first makes no key fragment")
}

func TestBadBoxesAreRefusedAtOnce(t *testing.T) {
	for _, input := range []string{"\x00\x00\x00\x00mdat", "\x00\x00\x00\x07free", "\x00\x00\x00\x01moov\x00\x00\x00\x00\x00\x00\x00\x0f", "\xff\xff\xff\xffmoof", "\x47\x40\x00\x10\x00\x00\xb0\x0d"} {
		assert.ErrorIs(t, new(Cutter).Push([]byte(input), noMeta, nil), fmp4.ErrMalformed, "%q", input)
	}
}

func TestAlignMovesOnlyTheTimes(t *testing.T) {
	const shift = 50 * 365 * 24 * time.Hour
	var aligner Aligner
	for i, frame := range recorded(9) {
		before, err := fmp4.AppendSamples(nil, frame, nil)
		require.NoError(t, err)
		own := index.FromTicks(before[0].DecodeTime+int64(before[0].CompositionOffset), 90000)
		head, rest := aligner.Align(frame, own)
		assert.Equal(t, []any{0, frame}, []any{len(head), rest}, "frame %d is aligned already", i)

		head, rest = aligner.Align(frame, own.Add(shift))
		aligned := slices.Concat(head, rest)
		after, err := fmp4.AppendSamples(nil, aligned, nil)
		require.NoError(t, err)
		assert.Equal(t, before[0].DecodeTime+index.Time(shift).Ticks(90000), after[0].DecodeTime)
		assert.Equal(t, frame[before[0].Position:], aligned[after[0].Position:])
	}
}

func FuzzCutter(f *testing.F) {
	f.Add(slices.Concat(recorded(3)...), uint8(7))
	f.Add(slices.Concat(box("moov", nil, true), box("moof", nil, true), box("mdat", []byte{1}, true)), uint8(0))
	f.Fuzz(func(t *testing.T, input []byte, cut uint8) {
		run := func(size int) (pieces []string, failed bool) {
			var cutter Cutter
			for chunk := range slices.Chunk(input, size) {
				if cutter.Push(chunk, noMeta, func(f Fragment) { pieces = append(pieces, string(f.Init)+string(f.Media)) }) != nil {
					return pieces, true
				}
			}
			return pieces, false
		}
		whole, wholeFailed := run(len(input) + 1)
		pieces, failed := run(int(cut) + 1)
		require.Equal(t, []any{whole, wholeFailed}, []any{pieces, failed})
		for _, p := range pieces {
			require.True(t, fmp4.Whole([]byte(p)))
		}
	})
}

func FuzzAlign(f *testing.F) {
	frames := recorded(2)
	f.Add(frames[1], uint64(1<<60))
	f.Fuzz(func(t *testing.T, payload []byte, time uint64) {
		var aligner Aligner
		aligner.Align(frames[0], 1)
		_, rest := aligner.Align(payload, index.Time(time))
		require.True(t, bytes.HasSuffix(payload, rest))
	})
}
