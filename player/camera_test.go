package player_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reel/internal/reeltest"
	"reel/simulator"
	"reel/store/pravega/pravegatest"
)

func TestTheDemosLinkLeadsToLiveVideoAndHistory(t *testing.T) {
	t.Parallel()
	takeTurn(t)
	demo := reeltest.Start(t, reeltest.Reel(t, []string{"TMPDIR=" + t.TempDir()}, "demo", "--listen", "127.0.0.1:0"))
	v := &viewer{Page: openBrowser(t, demo.Await(t, `signs you in:\s+(\S+)\n`)[1]), t: t}

	v.AwaitFrame(`.recording[data-camera="demo/gate"] canvas`, nil)
	v.shoot("recordings")
	v.Press("gate")
	v.awaitState("live")
	newest := v.AwaitMotion(picture)
	v.shoot("live")

	// The demo's cameras run at 15 frames a second, and have five minutes of past.
	v.Press("Pause")
	paused := v.moment(func(time.Time) bool { return true })
	pausedOn := v.AwaitFrame(".tile[data-state=recorded] video", nil)
	assert.GreaterOrEqual(t, pausedOn+1, newest)
	v.ClickAt(v.pointAt(paused.Add(-time.Minute)))
	sought := v.moment(func(at time.Time) bool { return at.Before(paused) })
	assert.WithinDuration(t, paused.Add(-time.Minute), sought, time.Second)
	expected := float64(pausedOn) - paused.Sub(sought).Seconds()*15
	// Recorded time is arrival time, so on a busy machine it trails capture.
	assert.InDelta(t, expected, v.AwaitFrame(picture, func(shown uint32) bool { return shown < pausedOn }), 45)

	v.Press("Wall")
	v.Await(`document.querySelectorAll(".tile[data-state=live]").length == 4`)
	v.Theme("dark")
	v.shoot("wall")
}

func TestCameraToBrowser(t *testing.T) {
	t.Parallel()
	reeltest.OnBothStores(t, cameraToBrowser)
	t.Run("PravegaWithTLSAndBasic", func(t *testing.T) {
		t.Parallel()
		cameraToBrowser(t, reeltest.Pravega(t, pravegatest.Secure(t)))
	})
}

func cameraToBrowser(t *testing.T, st reeltest.Store) {
	v, camera := viewerOn(t, st), startCamera(t, simulator.Config{})
	v.server.Record(t, st.Scope, "gate", camera.URL())
	v.watch("gate", "")
	v.awaitState("live")
	v.awaitPresent(picture, camera, camera.URL())
	v.AwaitMotion(picture)

	v.Press("Pause")
	v.moment(func(time.Time) bool { return true })
	v.awaitState("recorded")
	remembered, link := v.AwaitFrame(picture, nil), v.URL()
	v.Press("Live")
	v.awaitPresent(picture, camera, camera.URL())

	v.Go(link)
	v.awaitExactly(picture, int(remembered))
	v.Press("Play")
	assert.Greater(t, v.AwaitMotion(picture), remembered)
}

// launchRecorder records a camera as gate with gst-launch-1.0.
func (v *viewer) launchRecorder(camera *simulator.Server) {
	plugins := filepath.Join(reeltest.Root(), "lib")
	require.FileExists(v.t, filepath.Join(plugins, "libgstpravega.so"), "make test builds the plugin")
	pipeline := fmt.Sprintf("rtspsrc location=%s protocols=tcp latency=0 ! rtph264depay ! h264parse config-interval=-1 ! "+
		"timestampcvt input-timestamp-mode=relative ! mp4mux streamable=true fragment-duration=1 ! fragmp4pay ! pravegasink stream=%s sync=false",
		camera.URL(), v.store.Name("gate"))
	launch := exec.Command(reeltest.Tool(v.t, "gst-launch-1.0"), strings.Fields(pipeline)...)
	launch.Env = append(append(os.Environ(), "GST_PLUGIN_PATH="+plugins), v.store.Env...)
	reeltest.Start(v.t, launch)
}

// mp4mux counts decode time in a timescale and from an origin of its own. Only the frames' timestamps are TAI.
func TestWhatGStreamerWritesPlays(t *testing.T) {
	v, camera := newViewer(t), startCamera(t, simulator.Config{})
	v.launchRecorder(camera)
	v.AwaitText(".recording", "Live")
	v.Press("gate")
	v.awaitPresent(picture, camera, camera.URL())
	v.AwaitMotion(picture)
	v.Press("Pause")
	v.awaitState("recorded")
	paused := v.moment(func(time.Time) bool { return true })
	number := v.AwaitFrame(picture, nil)
	captured, err := camera.CaptureTime(camera.URL(), number)
	require.NoError(t, err)
	assert.WithinDuration(t, captured, paused, 20*time.Second)

	v.Go(v.URL())
	v.awaitExactly(picture, int(number))
	v.Press("Previous frame")
	v.awaitExactly(picture, int(number)-1)
}
