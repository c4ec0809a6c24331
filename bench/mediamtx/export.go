package main

import (
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/bluenviron/mediacommon/v2/pkg/formats/fmp4"
	"github.com/bluenviron/mediacommon/v2/pkg/formats/fmp4/seekablebuffer"
	"github.com/stretchr/testify/require"

	"reel/index"
	"reel/internal/reeltest"
	reelfmp4 "reel/video/fmp4"
)

// A frame of this size makes 4 Mbit/s.
const frameBytes = 16_667

var hourBegins = time.Date(2026, 1, 1, 0, 0, 0, 0, time.Local)

func reelsHour(t *testing.T) reeltest.Store {
	st, footage := reeltest.Folder(t), reeltest.Footage{Epoch: index.FromUTC(hourBegins), FrameBytes: frameBytes}
	require.NoError(t, footage.Record(t.Context(), st, st.Name("cam0"), [2]int{0, 3600 * 30}))
	return st
}

// mediaMTXsHour repeats the first GOP that MediaMTX records, in its own parts, to make one of its files of an hour.
func mediaMTXsHour(t *testing.T) (folder string) {
	folder = t.TempDir()
	p := startMediaMTX(t, fullHD(t).job(1), folder)
	reeltest.Eventually(t, "some parts", func() bool { return p.storedBytes() > 2e6 })
	p.Kill()
	files, err := filepath.Glob(filepath.Join(p.folder, "cam0", "*.mp4"))
	require.NoError(t, err)
	recorded, err := os.ReadFile(files[0])
	require.NoError(t, err)
	require.NoError(t, os.Remove(files[0]))
	init, media := reelfmp4.SplitInit(recorded)
	var parts fmp4.Parts
	require.NoError(t, parts.Unmarshal(media))
	var samples []*fmp4.Sample
	for _, part := range parts {
		samples = append(samples, part.Tracks[0].Samples...)
	}

	hour, err := os.Create(filepath.Join(p.folder, "cam0", hourBegins.Format("2006-01-02_15-04-05")+"-000000.mp4"))
	require.NoError(t, err)
	defer hour.Close()
	_, err = hour.Write(init)
	require.NoError(t, err)
	var buffer seekablebuffer.Buffer
	for second := range 3600 {
		buffer.Reset()
		part := fmp4.Part{SequenceNumber: uint32(second), Tracks: []*fmp4.PartTrack{{ID: 1, BaseTime: uint64(second) * 90000, Samples: samples[second%2*30:][:30]}}}
		require.NoError(t, part.Marshal(&buffer))
		_, err = hour.Write(buffer.Bytes())
		require.NoError(t, err)
	}
	require.NoError(t, hour.Sync())
	return folder
}

// export takes minutes out of an hour.
func export(t *testing.T) {
	peers := [2]peer{startReel(t, job{}, reelsHour(t)), startMediaMTX(t, job{}, mediaMTXsHour(t))}
	reeltest.Eventually(t, "MediaMTX", func() bool {
		_, err := reeltest.NewDownloader("").Copy(io.Discard, peers[1].export("mp4", hourBegins, time.Second))
		return err == nil
	})
	firstByte(t, peers)
	exportRate(t, peers)
}

// firstByte asks for minutes from the middle, each with its files out of the page cache, and then again.
func firstByte(t *testing.T, peers [2]peer) {
	for _, format := range []string{"mp4", "fmp4"} {
		var cold, warm samples
		for minute := 27; minute <= 33; minute++ {
			for i, p := range peers {
				reeltest.Evict(t, p.folder)
				for _, waits := range []*samples{&cold, &warm} {
					client := reeltest.NewDownloader(p.token)
					size, _ := client.Timed(t, p.export(format, hourBegins.Add(time.Duration(minute)*time.Minute), time.Minute))
					require.Greater(t, size, int64(28e6))
					waits.add(i, client.FirstByte.Seconds()*1000)
					client.CloseIdleConnections()
				}
			}
		}
		less("First byte of a minute from mid-history as "+format+", warm: ms", warm.medians(), 100)
		less("The same, cold", cold.medians(), 100)
	}
}

// exportRate reads a warm cache, at the start of MediaMTX's file, where it is at its best.
func exportRate(t *testing.T, peers [2]peer) {
	for _, format := range []string{"mp4", "fmp4"} {
		var rates samples
		for range 21 {
			for i, p := range peers {
				client := reeltest.NewDownloader(p.token)
				size, took := client.Timed(t, p.export(format, hourBegins, time.Minute))
				require.Greater(t, size, int64(28e6))
				rates.add(i, float64(size)/1e6/took.Seconds())
				client.CloseIdleConnections()
			}
		}
		more("Export of a minute as "+format+": MB/s", rates.medians(), 2)
	}
}
