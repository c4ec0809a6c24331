package export_test

import (
	"bytes"
	"encoding/binary"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/Eyevinn/mp4ff/mp4"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"reel/index"
	"reel/internal/reeltest"
	"reel/video"
	"reel/video/export"
	"reel/video/fmp4"
)

var (
	card = reeltest.Footage{Epoch: 1e18}
	aac  = &fmp4.Audio{Codec: fmp4.AAC, SampleRate: 48000, Channels: 2, Config: []byte{0x11, 0x90}}
)

func record(t *testing.T, st reeltest.Store, footage reeltest.Footage, runs ...[2]int) {
	require.NoError(t, footage.Record(t.Context(), st, st.Name("gate"), runs...))
}

func plan(t *testing.T, st reeltest.Store, progress func(int64)) *export.File {
	reader, err := video.OpenReader(t.Context(), st, st.Name("gate"))
	require.NoError(t, err)
	t.Cleanup(func() { reader.Close() })
	view, err := reader.View(t.Context())
	require.NoError(t, err)
	all, err := export.FindRange(t.Context(), view, 0, 0)
	require.NoError(t, err)
	file, err := export.Plan(t.Context(), view, all, progress)
	require.NoError(t, err)
	t.Cleanup(file.Close)
	return file
}

func exportCommand(t *testing.T, st reeltest.Store, args ...string) *reeltest.Process {
	return reeltest.Run(t, reeltest.Reel(t, st.Env, append([]string{"export", st.Name("gate").String()}, args...)...))
}

func TestCommandExportsAcrossGapsSizesAndTracks(t *testing.T) {
	t.Parallel()
	reeltest.OnBothStores(t, func(t *testing.T, st reeltest.Store) {
		larger, withSound, folder := card, card, t.TempDir()
		larger.Width, larger.Height, larger.BFrames, withSound.Audio = 640, 360, true, aac
		record(t, st, card, [2]int{0, 120})
		record(t, st, larger, [2]int{600, 660})
		record(t, st, withSound, [2]int{660, 720})
		p := exportCommand(t, st, "--begin", card.Time(61).String(), "--end", card.Time(700).String(), "-o", filepath.Join(folder, "a.mp4"))
		require.Zero(t, p.ProcessState.ExitCode(), p.Stderr())
		require.Contains(t, p.Stderr(), "gap of 16s")
		require.Equal(t, reeltest.Counting([2]int{60, 120}, [2]int{600, 660}), reeltest.Numbers(t, filepath.Join(folder, "a.mp4")))
		require.Equal(t, reeltest.Counting([2]int{660, 700}), reeltest.Numbers(t, filepath.Join(folder, "a-2.mp4")))
	})
}

func TestAFailedExportSaysWhyAndLeavesNothing(t *testing.T) {
	t.Parallel()
	st, folder := reeltest.Folder(t), t.TempDir()
	output := filepath.Join(folder, "a.mp4")
	refused := func(why string, args ...string) {
		p := exportCommand(t, st, append(args, "-o", output)...)
		require.Equal(t, 1, p.ProcessState.ExitCode())
		require.Contains(t, p.Stderr(), why)
	}
	refused("not found")
	record(t, st, card)
	refused("no video has been recorded yet")
	record(t, st, card, [2]int{0, 60})
	refused("is not before", "--begin", card.Time(9).String(), "--end", card.Time(3).String())
	refused("no video at that time", "--begin", card.Time(90).String())
	left, err := os.ReadDir(folder)
	require.NoError(t, err)
	require.Empty(t, left)
	require.NoError(t, os.WriteFile(output, []byte("mine"), 0o600))
	refused("--force")
}

func TestDamageCostsOnlyTheRestOfItsGOP(t *testing.T) {
	t.Parallel()
	st := reeltest.Folder(t)
	writer, err := video.OpenWriter(t.Context(), st, st.Name("gate"), video.WriterOptions{})
	require.NoError(t, err)
	for buffer := range card.Buffers(0, 180) {
		if card.Number(buffer.Time) == 70 {
			binary.BigEndian.PutUint32(buffer.Payload, 1<<30)
		}
		require.NoError(t, writer.Write(t.Context(), buffer))
	}
	require.NoError(t, writer.Close(t.Context()))
	output := filepath.Join(t.TempDir(), "a.mp4")
	require.Contains(t, exportCommand(t, st, "-o", output).Stderr(), "left out damaged data")
	require.Equal(t, reeltest.Counting([2]int{0, 70}, [2]int{120, 180}), reeltest.Numbers(t, output))
}

func TestAnySeekReadsTheSameBytes(t *testing.T) {
	t.Parallel()
	st, footage := reeltest.Folder(t), card
	footage.FrameBytes, footage.Audio = 50_000, aac
	record(t, st, footage, [2]int{0, 130}, [2]int{300, 400})
	content := plan(t, st, nil).Open(t.Context())
	defer content.Close()
	whole, err := io.ReadAll(content)
	require.NoError(t, err)
	rapid.Check(t, func(t *rapid.T) {
		from := rapid.IntRange(0, len(whole)-1).Draw(t, "from")
		piece := make([]byte, rapid.IntRange(1, min(200_000, len(whole)-from)).Draw(t, "length"))
		_, err := content.Seek(int64(from), io.SeekStart)
		require.NoError(t, err)
		_, err = io.ReadFull(content, piece)
		require.NoError(t, err)
		require.True(t, bytes.Equal(whole[from:from+len(piece)], piece))
	})
}

// It runs alone, as it measures the heap.
func TestALongExportKeepsItsTablesOutOfMemory(t *testing.T) {
	const frames = 600_000
	st := reeltest.Folder(t)
	writer, err := video.OpenWriter(t.Context(), st, st.Name("gate"), video.WriterOptions{})
	require.NoError(t, err)
	var init []byte
	for buffer := range (reeltest.Footage{Audio: aac}).Buffers(0, 1) {
		init, _ = fmp4.SplitInit(buffer.Payload)
	}
	// Many fragments to a frame keep this quick. Uneven durations and interleaved sound make every table grow.
	for n := 0; n < frames; {
		payload := bytes.Clone(init)
		for range 1000 {
			payload = fmp4.AppendFragment(payload, 0, []fmp4.TrackRun{
				{TrackID: 1, DecodeTime: int64(3000*n + n%2), Samples: []fmp4.Sample{{Duration: 3000, Size: 4, Key: true}}, Data: binary.BigEndian.AppendUint32(nil, uint32(n))},
				{TrackID: 2, DecodeTime: int64(1600 * n), Samples: []fmp4.Sample{{Duration: 1600, Size: 1, Key: true}}, Data: []byte{0}},
			})
			n++
		}
		require.NoError(t, writer.Write(t.Context(), video.Buffer{Time: index.Time(1e18).Add(time.Duration(n) * time.Second / 30), Key: true, Payload: payload}))
	}
	require.NoError(t, writer.Close(t.Context()))
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	before, most, calls := heap(), int64(0), 0
	file := plan(t, st, func(int64) {
		if calls++; calls%100 == 0 {
			most = max(most, heap())
		}
	})
	require.Less(t, max(most, heap())-before, int64(12<<20))

	whole, err := io.ReadAll(file.Open(t.Context()))
	require.NoError(t, err)
	require.Greater(t, strings.Index(string(whole), "mdat"), 20<<20)
	parsed, err := mp4.DecodeFile(bytes.NewReader(whole))
	require.NoError(t, err)
	offsets := parsed.Moov.Traks[0].Mdia.Minf.Stbl.Co64.ChunkOffset
	require.Len(t, offsets, frames)
	for n := 0; n < frames; n += 997 {
		require.EqualValues(t, n, binary.BigEndian.Uint32(whole[offsets[n]:]))
	}
}
