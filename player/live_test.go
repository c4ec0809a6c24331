package player_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/page"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reel/index"
	"reel/internal/reeltest"
	"reel/internal/reeltest/browser"
	"reel/simulator"
	"reel/video"
)

// present is footage whose frame 0 is a little while ago.
func present(fps int) reeltest.Footage {
	return reeltest.Footage{Epoch: index.Now().Add(-10 * time.Second), FPS: fps, Width: 160, Height: 90}
}

var forEver = [2]int{0, 1 << 20}

func (v *viewer) awaitFootageOfNow(selector string, footage reeltest.Footage) {
	v.t.Helper()
	now := footage.Number(index.Now())
	v.AwaitFrame(selector, func(shown uint32) bool { return int(shown) > now })
}

func TestSixteenTilesShareOneConnectionAndPreferSmallStreams(t *testing.T) {
	v, footage := newViewer(t), present(5)
	large := footage
	large.Width, large.Height = 640, 360
	large.Feed(t, v.store, v.store.Name("cam1"), forEver)
	footage.Feed(t, v.store, v.store.Name("cam1-sub"), forEver)
	for number := 2; number <= 17; number++ {
		footage.Feed(t, v.store, v.store.Name(fmt.Sprint("cam", number)), forEver)
	}
	browser.Call(v.Page, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{
		Source: `sockets = 0; WebSocket = class extends WebSocket { counted = sockets++ }`,
	})
	v.Go(v.server.URL + "/wall")
	v.Await(`document.querySelectorAll(".tile[data-state=live]").length == 16`)
	v.awaitFootageOfNow(v.tile("cam16")+" video", footage)
	v.shoot("sixteen")
	assert.Equal(t, 1, browser.Eval[int](v.Page, "sockets"))
	assert.Equal(t, 160, browser.Eval[int](v.Page, `document.querySelector(%s).videoWidth`, v.tile("cam1")+" video"))

	// Other requests still get through.
	v.Press("Choose cameras")
	v.AwaitElement(`[value="yard/cam17"]:disabled`)
	v.Click(`[value="yard/cam2"]`)
	v.Click(`[value="yard/cam17"]:enabled`)
	v.Press("Show")
	v.awaitFootageOfNow(v.tile("cam17")+" video", footage)
	v.Hover(v.Box(v.tile("cam1")).At(0.5))
	v.Press("Open cam1")
	v.Await(`document.querySelector(%s)?.videoWidth == 640`, picture)
}

func TestAnOldPictureIsNeverShownAsLive(t *testing.T) {
	v, footage := newViewer(t), present(10)
	v.watch("gate", "")
	v.AwaitText(".empty", "There is no recording yard/gate")

	// The recording is open but has stalled.
	v.Exec(`states = new Set(); new MutationObserver(() => states.add(document.querySelector(".tile")?.dataset.state))
		.observe(document.body, {subtree: true, attributes: true, childList: true})`)
	writer := v.openWriter("gate")
	require.NoError(t, footage.Write(t.Context(), writer, 0, 20))
	v.awaitState("silent")
	v.AwaitText(".cover", "The last picture is from")
	v.shoot("no-signal")
	_, readable := v.Frame(picture)
	assert.False(t, readable)
	assert.False(t, browser.Eval[bool](v.Page, `states.has("live")`))

	// It comes back, and stalls while it is being watched.
	require.NoError(t, writer.Close(t.Context()))
	t.Run("back", func(t *testing.T) {
		footage.Feed(t, v.store, v.store.Name("gate"), [2]int{footage.Number(index.Now()), forEver[1]})
		v.awaitState("live")
		v.awaitFootageOfNow(picture, footage)
	})
	v.awaitState("silent")

	footage.Feed(t, v.store, v.store.Name("gate"), [2]int{footage.Number(index.Now()), forEver[1]})
	v.awaitState("live")
	v.server.Kill()
	v.AwaitText(".cover", "connection to the server was lost")
	v.server.Again(t, "--listen", strings.TrimPrefix(v.server.URL, "http://"))
	v.awaitState("live")
	v.awaitFootageOfNow(picture, footage)
}

func (v *viewer) openWriter(stream string) *video.Writer {
	writer, err := video.OpenWriter(v.t.Context(), v.store, v.store.Name(stream), video.WriterOptions{Indexing: &video.CameraIndexing})
	require.NoError(v.t, err)
	return writer
}

func TestALongLivedTabStaysAtTheEdgeWithABoundedBuffer(t *testing.T) {
	v, footage := newViewer(t), present(10)
	footage.Feed(t, v.store, v.store.Name("gate"), forEver)
	v.watch("gate", "")
	v.awaitState("live")
	v.Exec(`for (const until = Date.now() + 5000; Date.now() < until;);`)
	reeltest.Eventually(t, "the tab to catch up", func() bool {
		number, shown := v.Frame(picture)
		return shown && index.Now().Sub(footage.Time(int(number))) < 2*time.Second
	})

	v.Exec(`hide = hidden => {
		Object.defineProperty(document, "hidden", {value: hidden, configurable: true});
		document.dispatchEvent(new Event("visibilitychange"));
	}; hide(true)`)
	v.Await(`!document.querySelector(%s).src`, picture)
	v.Exec(`hide(false)`)
	v.awaitFootageOfNow(picture, footage)

	// History trims its buffer by the same rule, and can get through minutes in seconds.
	old := past()
	v.record("old", old, [2]int{0, 30_000})
	v.watch("old", "&speed=16")
	v.Await(`(({buffered}) => buffered.start(0) > 40 && buffered.end(0) - buffered.start(0) < 100)(document.querySelector(%s))`, picture)
}

func TestLiveVideoGoesOnThroughACamerasQuirks(t *testing.T) {
	v, camera := newViewer(t), startCamera(t, simulator.Config{})
	queries := map[string]string{
		"resized":   "?fault=sps-change&after=1s&every=2s",
		"variable":  "?fault=variable-fps&after=1s&for=2s&every=3s",
		"reordered": "?fault=b-frames",
		"slow":      "?fps=1&key_frame_interval_max=4",
	}
	for stream, query := range queries {
		v.server.Apply(t, reeltest.CameraManifest("yard", stream, camera.URL()+query))
	}
	v.Go(v.server.URL + "/wall?camera=yard/resized&camera=yard/variable&camera=yard/reordered&camera=yard/slow")
	v.AwaitElement(v.tile("resized"))
	v.Exec(`widths = []; document.querySelector(%s).onresize = ({target}) => widths.push(target.videoWidth)`, v.tile("resized")+" video")
	v.Await(`widths.length > 3`)
	for stream, query := range queries {
		v.awaitPresent(v.tile(stream)+" video", camera, camera.URL()+query)
		v.AwaitElement(v.tile(stream) + "[data-state=live]")
	}
}

func TestSound(t *testing.T) {
	v, camera := newViewer(t), startCamera(t, simulator.Config{})
	v.server.Record(t, "yard", "gate", camera.URL()+"?audio=pcma", "audio: true")
	v.watch("gate", "")
	v.awaitState("live")
	v.Press("Sound on")
	v.Exec(`{
		const context = new AudioContext(), analyser = new AnalyserNode(context, {fftSize: 8192, smoothingTimeConstant: 0});
		context.createMediaElementSource(document.querySelector(".tile audio")).connect(analyser).connect(context.destination);
		const levels = new Float32Array(analyser.frequencyBinCount);
		window.beeps = 0;
		setInterval(() => {
			analyser.getFloatFrequencyData(levels);
			beeps += levels[Math.round(1000 * analyser.fftSize / context.sampleRate)] > -50;
		}, 30);
	}`)
	hear := func() {
		v.Exec(`beeps = 0`)
		v.Await(`beeps > 8`)
		v.Await(`Math.abs(document.querySelector(".tile audio").currentTime - document.querySelector(%s).currentTime) < 0.1`, picture)
	}
	hear()
	v.Press("Back 10 seconds")
	v.awaitState("recorded")
	hear()
	v.Keys("m")
	v.Await(`document.querySelector(".tile audio").paused`)
	v.AwaitMotion(picture)
}

func TestH265IsExplainedAndTheSmallStreamOffered(t *testing.T) {
	v := newViewer(t)
	clip := reeltest.Clip(t, "-f lavfi -i testsrc2=size=320x180:rate=10:duration=1 -c:v libx265 -preset ultrafast -x265-params log-level=none -pix_fmt yuv420p")
	v.server.Record(t, "yard", "gate", startCamera(t, simulator.Config{File: clip}).URL())
	present(10).Feed(t, v.store, v.store.Name("gate-sub"), forEver)
	v.watch("gate", "")
	v.AwaitText(".cover", "This browser cannot play H.265 video")
	v.shoot("h265")
	v.Press("Watch the small stream")
	v.AwaitMotion(picture)
}

func TestWithoutWebSocketsItPlaysPlainHLS(t *testing.T) {
	v, footage := newViewer(t), present(30)
	footage.Epoch = index.Now().Add(-time.Minute)
	footage.Feed(t, v.store, v.store.Name("gate"), [2]int{0, 300}, [2]int{330, forEver[1]})
	target, err := url.Parse(v.server.URL)
	require.NoError(t, err)
	forward := httputil.NewSingleHostReverseProxy(target)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Header.Del("Upgrade")
		forward.ServeHTTP(w, r)
	}))
	t.Cleanup(proxy.Close)

	v.Go(proxy.URL + "/player?scope=yard&stream=gate")
	assert.Greater(t, v.AwaitMotion(picture), uint32(1200))
	v.AwaitText(".flag", "behind")
	v.Go(proxy.URL + "/player?scope=yard&stream=gate&paused" + at(footage.Time(280).Add(10*time.Millisecond)))
	v.awaitExactly(picture, 280)
	v.Press("Play")
	v.AwaitFrame(picture, func(shown uint32) bool { return shown > 335 && shown < 1200 })
}
