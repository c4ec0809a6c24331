//go:build gstreamer

package gstplugin

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reel/index"
	"reel/internal/reeltest"
	"reel/simulator"
	"reel/video"
)

const oneMinute = "start-mode=timestamp start-utc=2024-01-01T08:00:00.000Z end-mode=timestamp end-utc=2024-01-01T08:01:00.000Z"

func TestExportAndImport(t *testing.T) {
	onBothStores(t, func(r rig) {
		r.record(pictures(2100)+" ! "+encoder(2)+" ! timestampcvt input-timestamp-mode=start-at-fixed-time start-utc=2024-01-01T07:59:55Z ! "+toMP4, "stream=yard/gate")
		r.run("-v pravegasrc stream=yard/gate " + oneMinute + " ! filesink location=a.mp4")
		assert.Len(r, reeltest.Pictures(r, filepath.Join(r.folder, "a.mp4")), 1800)

		r.run("-v pravegasrc stream=yard/gate " + oneMinute + " ! video/quicktime ! gdppay ! filesink location=a.gdp")
		r.run("-v filesrc location=a.gdp ! gdpdepay ! pravegasink stream=yard/copy sync=false timestamp-mode=tai")
		want, got := r.frames("gate")[150:1950], r.frames("copy")
		want[0].Flags |= dis
		for i, base := 0, want[0].Offset; i < len(want); i++ {
			want[i].Offset, want[i].End = want[i].Offset-base, want[i].End-base
		}
		r.sameFrames(want, got, 0)
	})
}

func TestMirroringALiveRecording(t *testing.T) {
	onBothStores(t, func(r rig) {
		writer, footage := r.gateWriter(), reeltest.Footage{Epoch: index.Now(), GOP: 30}
		require.NoError(r, footage.Write(r.Context(), writer, 0, 40))
		require.NoError(r, writer.Flush(r.Context()))
		mirror := r.with("GST_DEBUG=WARN,pravegasrc:LOG").start(
			"-v pravegasrc stream=yard/gate start-mode=latest ! pravegasink stream=yard/spare sync=false retention-type=days retention-days=1.0")
		r.awaitTail("spare", 1)
		require.NoError(r, footage.Write(r.Context(), writer, 60, 90))
		require.NoError(r, writer.Close(r.Context()))
		r.seal("gate")
		require.Zero(r, mirror.AwaitExit(r))
		assert.Len(r, r.frames("spare"), 40)
		assert.Equal(r, 40, strings.Count(mirror.Stderr(), " LOG "))
	})
}

func (r rig) camera() string {
	server, err := simulator.Start(simulator.Config{Listen: "127.0.0.1:0", FPS: 20, KeyFrameIntervalMax: 20})
	require.NoError(r, err)
	r.Cleanup(func() { assert.NoError(r, server.Close()) })
	return server.URL()
}

// awaitRecords waits for that many more.
func (r rig) awaitRecords(count int64) {
	r.awaitTail("gate", 1)
	goal := r.view("gate").End() + count
	require.NoError(r, r.reader("gate").AwaitRecord(r.patience(), goal-1))
}

func TestRecordingACameraTwice(t *testing.T) {
	onBothStores(t, func(r rig) {
		url := r.camera()
		for range 2 {
			recorder := r.start("-v rtspsrc location=" + url + " ! rtph264depay ! h264parse ! timestampcvt input-timestamp-mode=relative ! " +
				"mp4mux streamable=true fragment-duration=1 ! fragmp4pay ! pravegasink stream=yard/gate sync=false")
			r.awaitRecords(3)
			interrupt(r, recorder)
		}
		// A camera starts to send in the middle of a group of pictures.
		frames := r.frames("gate")
		frames = frames[slices.IndexFunc(frames, video.Frame.Key):]
		decoded := times(r.buffers("pravegasrc stream=yard/gate end-mode=latest ! decodebin"))
		assert.Len(r, decoded, len(frames))
		assert.True(r, slices.IsSorted(decoded))
		r.near(last(frames).Time, last(decoded), time.Millisecond)
	})
}

func TestWhatTheRecorderWroteDecodesFromAnyTime(t *testing.T) {
	onBothStores(t, func(r rig) {
		url := r.camera()
		for range 2 {
			recorder := reeltest.Start(r, reeltest.Reel(r, r.store.Env, "record", url, r.store.Name("gate").String()))
			r.awaitRecords(3)
			recorder.Stop(r)
		}
		frames := r.frames("gate")
		for first := 0; first < len(frames); first += 17 {
			decoded := r.buffers(startAt("timestamp-exact", frames[first].Time.Add(10*time.Millisecond)) + " end-mode=latest ! decodebin")
			require.InDelta(r, len(frames)-first, len(decoded), 1, "from frame %d", first)
			r.near(frames[first].Time, decoded[0].pts, 100*time.Millisecond)
			r.near(last(frames).Time, last(decoded).pts, 11*time.Millisecond)
		}
	})
}

func TestInspectShowsEveryNick(t *testing.T) {
	r := onFolder(t)
	assert.Regexp(r, `(?s)Name +pravega\n.*Version +0\.7\.0.* 5 elements`, reeltest.Output(r, r.command("gst-inspect-1.0", "pravega")))
	for element, values := range map[string]string{
		"pravegasink":  "0:realtime-clock 1:ntp 2:tai 0:none 1:days 2:bytes 3:daysAndBytes",
		"pravegasrc":   "0:no-seek 1:earliest 2:latest 3:timestamp 4:timestamp-exact 0:unbounded 1:latest 2:latest-indexed",
		"timestampcvt": "0:ntp 1:tai 2:start-at-current-time 2:relative 3:start-at-fixed-time",
		"pravegatc":    "", "fragmp4pay": "",
	} {
		output := reeltest.Output(r, r.command("gst-inspect-1.0", element))
		assert.Regexp(r, `Capabilities:\s+ANY`, output)
		for value := range strings.FieldsSeq(values) {
			assert.Contains(r, output, "("+strings.Replace(value, ":", "): ", 1)+" ")
		}
	}
}

func TestPropertiesReadBack(t *testing.T) {
	r := onFolder(t)
	// The elements are never started, so they contact nothing.
	r.store.Env = nil
	const connection = "controller=tcp://127.0.0.1:9090 keycloak-file=None "
	const stream = connection + "stream=None allow-create-scope=True buffer-size=131072 "
	read := func(r rig, element string, settings ...string) (pairs []string) {
		script := filepath.Join(reeltest.Root(), "gstplugin", "testdata", "properties.py")
		var values map[string]string
		require.NoError(r, json.Unmarshal([]byte(reeltest.Output(r, r.command(python, append([]string{script, element}, settings...)...))), &values))
		for name, value := range values {
			pairs = append(pairs, name+"="+value)
		}
		return pairs
	}
	for element, defaults := range map[string]string{
		"pravegasink": stream + "timestamp-mode=tai index-min-sec=0.5 index-max-sec=10.0 seal=False retention-type=none " +
			"retention-days=0.0 retention-bytes=0 retention-maintenance-interval-seconds=900",
		"pravegasrc":   stream + "start-mode=earliest end-mode=unbounded start-timestamp=0 end-timestamp=18446744073709551615 start-utc=None end-utc=None",
		"pravegatc":    connection + "table=None skip-on-repeated-failure=False",
		"timestampcvt": "input-timestamp-mode=ntp start-utc=None",
		"fragmp4pay":   "",
	} {
		assert.ElementsMatch(r, strings.Fields(defaults), read(r, element))
	}
	settings := strings.Fields("stream=a/b seal=True buffer-size=7 retention-type=daysAndBytes retention-days=7.5 retention-bytes=18446744073709551615")
	assert.Subset(r, read(r, "pravegasink", settings...), settings)
	assert.Subset(r, read(r.with("PRAVEGA_CONTROLLER_URI=file:///x", "KEYCLOAK_SERVICE_ACCOUNT_FILE=/k"), "pravegasrc", "start-utc="+t0UTC, fmt.Sprint("end-timestamp=", uint64(at(1)))),
		[]string{"controller=file:///x", "keycloak-file=/k", fmt.Sprint("start-timestamp=", uint64(t0)), "end-utc=2001-02-03T04:00:01.000000000Z"})
}

func TestBadSettingsNameTheirCause(t *testing.T) {
	r := onFolder(t)
	r.footage("gate", false, [2]int{0, 1})
	require.NoError(r, os.WriteFile(filepath.Join(r.folder, "file"), nil, 0o600))
	closed, err := reeltest.FreeAddress()
	require.NoError(r, err)
	const sink, source = "fakesrc ! pravegasink stream=yard/new ", "pravegasrc stream=yard/gate "
	for pipeline, cause := range map[string]string{
		"fakesrc ! pravegasink":                                     "set stream=scope/name",
		sink + "stream=gate":                                        "write it as scope/stream",
		sink + "stream=a/../b":                                      "use 1 to 255 ASCII letters",
		sink + "stream=yard/gate-index":                             "belong to indexes",
		sink + "index-min-sec=11":                                   "index-min-sec (11) must lie between 0 and index-max-sec (10)",
		sink + "retention-type=days":                                "set retention-days",
		sink + "retention-type=daysAndBytes retention-days=1":       "bytes above 0",
		sink + "controller=file://" + r.folder + "/file":            "not a directory",
		sink + "controller=tcp://" + closed:                         "to use a folder and no server",
		source + "controller=" + closed + " ! fakesink":             closed,
		source + "start-utc=yesterday ! fakesink":                   `start-utc: "yesterday" is not an RFC 3339 time`,
		source + oneMinute + " end-timestamp=1 ! fakesink":          "is before the start",
		source + "! pravegatc ! fakesink":                           "set table=scope/name",
		"fakesrc ! timestampcvt start-utc=2024-13-01 ! fakesink":    "not an RFC 3339 time",
		"uridecodebin uri=pravega:///yard/gate?start-mode=sideways": "is not a setting of pravegasrc",
	} {
		r.fails(pipeline, cause)
	}
}
