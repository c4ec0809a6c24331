//go:build gstreamer

package gstplugin

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reel/index"
	"reel/internal/reeltest"
	"reel/retention"
	"reel/store"
	"reel/video"
)

func startAt(mode string, t index.Time) string {
	return fmt.Sprintf("pravegasrc stream=yard/gate start-mode=%s start-timestamp=%d", mode, uint64(t))
}

func TestStartAndEndModes(t *testing.T) {
	onBothStores(t, func(r rig) {
		// Five untimed buffers, then a run of 3 s with a key frame every second.
		r.record("fakesrc num-buffers=5 sizetype=fixed sizemax=9", "stream=yard/gate")
		written := parseBuffers(r.run("-v " + h264(90, 0) + " ! tee name=t ! queue" + watched + " t. ! queue ! pravegasink stream=yard/gate sync=false seal=true"))
		require.Len(r, written, 90)
		written[0].discont = true

		all := r.buffers("pravegasrc stream=yard/gate start-mode=no-seek")
		require.Len(r, all, 95)
		assert.Equal(r, buffer{size: 9, discont: true}, all[0])
		assert.Equal(r, written, all[5:])

		began := time.Now()
		assert.Equal(r, written, parseBuffers(r.run("-v pravegasrc stream=yard/gate"+watched+" sync=true")))
		assert.GreaterOrEqual(r, time.Since(began), last(written).pts.Sub(t0))

		for settings, want := range map[string][]buffer{
			startAt("timestamp", at(1)):                                                          written[30:],
			startAt("timestamp", at(1.5)):                                                        written[30:],
			startAt("timestamp", 1):                                                              written,
			startAt("timestamp", index.MaxTime):                                                  nil,
			startAt("latest", 0):                                                                 nil,
			startAt("timestamp", t0) + " end-mode=latest-indexed":                                written,
			startAt("earliest", 0) + " end-mode=timestamp end-utc=" + t0UTC:                      nil,
			startAt("earliest", 0) + " end-mode=timestamp end-timestamp=-1":                      written,
			"pravegasrc stream=yard/gate end-mode=timestamp end-utc=2001-02-03T05:00:01.2+01:00": written[:60],
		} {
			assert.Equal(r, times(want), times(r.buffers(settings)), settings)
		}
	})
}

func TestTheEndOfARecordingInProgress(t *testing.T) {
	onBothStores(t, func(r rig) {
		writer := r.gateWriter()
		require.NoError(r, reeltest.Footage{Epoch: t0, GOP: 30}.Write(r.Context(), writer, 0, 75))
		require.NoError(r, writer.Flush(r.Context()))
		for settings, count := range map[string]int{
			"end-mode=latest": 75, "end-mode=latest-indexed": 60, "start-mode=latest end-mode=latest": 15,
			"end-mode=timestamp end-utc=2200-01-01T00:00:00Z": 75,
		} {
			assert.Len(r, r.buffers("pravegasrc stream=yard/gate "+settings), count, settings)
		}
		require.NoError(r, writer.Close(r.Context()))
	})
}

// seekReport is what testdata/seek.py prints.
type seekReport struct {
	Before, After                   []uint64
	Seekable, Sought                bool
	First, Last, Duration, Position int64
}

func (r rig) seek(pipeline string, when index.Time, start, stop int64) (report seekReport) {
	script := filepath.Join(reeltest.Root(), "gstplugin", "testdata", "seek.py")
	output := reeltest.Output(r, r.command(python, script, pipeline, fmt.Sprint(uint64(when)), fmt.Sprint(start), fmt.Sprint(stop)))
	require.NoError(r, json.Unmarshal([]byte(output), &report))
	require.True(r, report.Sought)
	require.NotEmpty(r, report.After)
	return report
}

func TestSeeking(t *testing.T) {
	for name, encoding := range map[string]string{
		"MP4": h264(1800, 0) + " ! " + toMP4, "B-frames": h264(1800, 2) + " ! " + toMP4, "TS": h264(1800, 0) + " ! mpegtsmux",
	} {
		t.Run(name, func(t *testing.T) {
			onBothStores(t, func(r rig) {
				r.record(encoding, "stream=yard/gate seal=true")
				report := r.seek("pravegasrc stream=yard/gate ! decodebin", at(10), int64(at(50)), -1)
				r.near(t0, index.Time(report.Before[0]), 200*time.Millisecond)
				r.near(at(50), index.Time(report.After[0]), 200*time.Millisecond)
				r.near(at(60), index.Time(last(report.After)), 200*time.Millisecond)
				assert.Len(r, report.After, 300)
				assert.True(r, slices.IsSorted(report.After))
			})
		})
	}
}

func TestQueriesAndSeekRanges(t *testing.T) {
	onBothStores(t, func(r rig) {
		r.footage("gate", true, [2]int{0, 300})
		r.seal("gate")
		report := r.seek("pravegasrc stream=yard/gate", at(2), int64(at(4.5)), int64(at(6.5)))
		assert.True(r, report.Seekable)
		assert.Equal(r, int64(t0), report.First)
		r.near(at(10), index.Time(report.Last), frameTime)
		assert.Equal(r, report.Last, report.Duration)
		r.near(at(2), index.Time(report.Position), 5*frameTime)
		assert.EqualValues(r, at(4), report.After[0])
		r.near(at(6.5), index.Time(slices.Max(report.After)), frameTime)

		assert.EqualValues(r, at(7), r.seek(startAt("timestamp", at(7)), at(9), 0, -1).After[0], "a seek to 0 starts again")

		// Through a URI, stream time counts from where playing began.
		report = r.seek("uridecodebin uri=pravega:///yard/gate?start-utc=2001-02-03T04:00:02Z", at(3), int64(4500*time.Millisecond), -1)
		assert.InDelta(r, 8*time.Second, report.Duration, float64(frameTime))
		assert.InDelta(r, time.Second, report.Position, float64(5*frameTime))
		assert.EqualValues(r, at(6.5), report.After[0])
	})
}

func TestGstPlayPlaysAURI(t *testing.T) {
	onBothStores(t, func(r rig) {
		r.footage("gate", false, [2]int{0, 20})
		output := reeltest.Output(r, r.command("gst-play-1.0", "-v", "--no-interactive", "--videosink=fakesink silent=false", "--audiosink=fakesink",
			"pravega:///yard/gate?end-mode=latest"))
		assert.Contains(r, output, "Reached end of play list")
		assert.Len(r, parseBuffers(output), 20)
	})
}

func TestExactStart(t *testing.T) {
	onBothStores(t, func(r rig) {
		r.record(h264(1000, 2)+" ! "+toMP4, "stream=yard/gate seal=true")
		decoded := r.buffers(startAt("timestamp-exact", at(30.510)) + " ! decodebin")
		require.NotEmpty(r, decoded)
		assert.Equal(r, at(30.510), decoded[0].pts)
		assert.Equal(r, at(33.3), last(decoded).pts)
	})
}

func TestTheSourceWaitsForVideoAndStopsWhenTold(t *testing.T) {
	onBothStores(t, func(r rig) {
		writer, footage := r.gateWriter(), reeltest.Footage{Epoch: t0, GOP: 30}
		patient, impatient := r.start("-v pravegasrc stream=yard/gate"+watched), r.start("pravegasrc stream=yard/gate ! fakesink")
		patient.Await(r, "PREROLLING")
		impatient.Await(r, "PREROLLING")
		interrupt(r, impatient)

		require.NoError(r, footage.Write(r.Context(), writer, 0, 1))
		patient.Await(r, "chain") // with no flush, and no later frame
		atTail := r.start("-e -v pravegasrc stream=yard/gate start-mode=latest" + watched)
		atTail.Await(r, "chain")
		interrupt(r, atTail)

		require.NoError(r, writer.Close(r.Context()))
		r.footage("gate", false, [2]int{30, 60})
		r.seal("gate")
		require.Zero(r, patient.AwaitExit(r))
		seen := parseBuffers(patient.Stdout())
		require.Len(r, seen, 31)
		assert.True(r, seen[1].discont)
	})
}

func interrupt(r rig, process *reeltest.Process) {
	r.Helper()
	// gst-launch listens for the signal a moment after it says that it has started.
	reeltest.Eventually(r, "a handler for SIGINT", func() bool {
		caught, err := strconv.ParseUint(statusField(process, "SigCgt"), 16, 64)
		require.NoError(r, err)
		return caught&2 != 0
	})
	require.NoError(r, process.Process.Signal(os.Interrupt))
	process.AwaitExit(r)
	assert.Contains(r, process.Stdout(), "Freeing pipeline")
}

func TestTheSourceSkipsAheadOfRetention(t *testing.T) {
	onBothStores(t, func(r rig) {
		footage := reeltest.Footage{Epoch: t0, GOP: 30, FrameBytes: 100_000}
		require.NoError(r, footage.Record(r.Context(), r.store, r.store.Name("gate"), [2]int{0, 300}))
		r.seal("gate")
		// The pipeline stalls at its first frames, until the pipe is read.
		pipe, feed, err := os.Pipe()
		require.NoError(r, err)
		defer pipe.Close()
		command := r.launch("-v pravegasrc stream=yard/gate ! identity silent=false ! fdsink fd=3 sync=false")
		command.ExtraFiles = []*os.File{feed}
		process := reeltest.Start(r, command)
		require.NoError(r, feed.Close())
		process.Await(r, "chain")
		_, err = retention.CutBefore(r.Context(), r.store, r.store.Name("gate"), at(8))
		require.NoError(r, err)
		_, err = io.Copy(io.Discard, pipe)
		require.NoError(r, err)

		require.Zero(r, process.AwaitExit(r))
		assert.Contains(r, process.Stdout()+process.Stderr(), "before they were read; skipping ahead")
		seen := parseBuffers(process.Stdout())
		require.Greater(r, len(seen), 60)
		resumed := seen[len(seen)-60]
		assert.Equal(r, buffer{pts: at(8), size: resumed.size, discont: true}, resumed)
	})
}

func TestDamagedData(t *testing.T) {
	onBothStores(t, func(r rig) {
		for stream, garbage := range map[string]string{"junk": strings.Repeat("x", 40), "torn": "\x00\x00\x00\x00\x00\x00\x01\x00"} {
			r.footage(stream, false, [2]int{0, 3})
			raw, err := r.store.OpenWriter(r.Context(), r.store.Name(stream))
			require.NoError(r, err)
			require.NoError(r, raw.Append(r.Context(), []byte(garbage)))
			require.NoError(r, raw.Close(r.Context()))
			r.seal(stream)
		}
		r.fails("pravegasrc stream=yard/junk ! fakesink", "is not a frame header")
		assert.Len(r, r.buffers("pravegasrc stream=yard/torn"), 3)

		r.fails("pravegasrc stream=yard/typo ! fakesink", "typo: not found")
		_, err := video.OpenReader(r.Context(), r.store, r.store.Name("typo"))
		assert.ErrorIs(r, err, store.ErrNotFound)
	})
}
