package player_test

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"reel/index"
	"reel/internal/reeltest"
	"reel/internal/reeltest/browser"
	"reel/simulator"
)

const picture = ".tile video"

// screenshots is the folder in which shoot keeps them, if any.
var screenshots = os.Getenv("REEL_SCREENSHOTS")

// A browser keeps a core busy, so only a few run at once.
var browsers = make(chan struct{}, 2)

// viewer is a browser that is signed in to an appliance.
type viewer struct {
	*browser.Page
	t      *testing.T
	store  reeltest.Store
	server *reeltest.Appliance
}

func takeTurn(t *testing.T) {
	require.FileExists(t, "web/app/main.js", "the player is not built: make test builds it")
	browsers <- struct{}{}
	t.Cleanup(func() { <-browsers })
}

// newViewer makes the test a parallel one, on an empty folder.
func newViewer(t *testing.T) *viewer {
	t.Parallel()
	return viewerOn(t, reeltest.Folder(t))
}

func viewerOn(t *testing.T, st reeltest.Store) *viewer {
	takeTurn(t)
	server := reeltest.Serve(t, st)
	return &viewer{openBrowser(t, server.SignInURL(t)), t, st, server}
}

// openBrowser makes the window small, unless it is to be looked at: Chromium scales video in software here.
func openBrowser(t *testing.T, url string) *browser.Page {
	page := browser.Start(t)
	if screenshots == "" {
		page.Resize(900, 520)
	}
	page.Go(url)
	return page
}

// record stores runs of frames, each given by its first and end number.
func (v *viewer) record(stream string, footage reeltest.Footage, runs ...[2]int) {
	require.NoError(v.t, footage.Record(v.t.Context(), v.store, v.store.Name(stream), runs...))
}

// watch opens a recording's page, with further parameters as in "&paused".
func (v *viewer) watch(stream, parameters string) {
	v.Go(fmt.Sprintf("%s/player?scope=%s&stream=%s%s", v.server.URL, v.store.Scope, stream, parameters))
}

func (v *viewer) tile(stream string) string {
	return fmt.Sprintf(`.tile[data-camera="%s"]`, v.store.Name(stream))
}

func (v *viewer) awaitState(state string) {
	v.t.Helper()
	v.AwaitElement(`.tile[data-state="` + state + `"]`)
}

// awaitExactly waits until the screen shows a frame.
func (v *viewer) awaitExactly(selector string, number int) {
	v.t.Helper()
	v.AwaitFrame(selector, func(shown uint32) bool { return int(shown) == number })
}

// moment waits until the address names a paused moment for which wanted holds.
func (v *viewer) moment(wanted func(time.Time) bool) (at time.Time) {
	v.t.Helper()
	reeltest.Eventually(v.t, "a moment in the address", func() bool {
		address, err := url.Parse(v.URL())
		require.NoError(v.t, err)
		at, err = time.Parse(time.RFC3339, address.Query().Get("t"))
		return err == nil && address.Query().Has("paused") && wanted(at)
	})
	return at
}

// timelineSpan is what the timeline shows.
func (v *viewer) timelineSpan() (begin, end time.Time) {
	v.AwaitElement(".timeline")
	edges := browser.Eval[[]float64](v.Page, `["begin", "end"].map(edge => +document.querySelector(".timeline").dataset[edge])`)
	return time.UnixMilli(int64(edges[0])), time.UnixMilli(int64(edges[1]))
}

// fractionAt is how far across the timeline a time lies.
func (v *viewer) fractionAt(t time.Time) float64 {
	begin, end := v.timelineSpan()
	return float64(t.Sub(begin)) / float64(end.Sub(begin))
}

func (v *viewer) pointAt(t time.Time) (x, y float64) { return v.Box(".lanes").At(v.fractionAt(t)) }

func (v *viewer) shoot(name string) {
	if screenshots != "" {
		v.Screenshot(filepath.Join(screenshots, name+".png"))
	}
}

func at(t index.Time) string { return "&t=" + t.String() }

// past is footage from long ago, in a zone without daylight saving at that time.
func past() reeltest.Footage {
	return reeltest.Footage{Epoch: index.FromUTC(time.Date(2024, 1, 15, 8, 0, 0, 0, time.UTC))}
}

func startCamera(t *testing.T, config simulator.Config) *simulator.Server {
	config.Listen = "127.0.0.1:0"
	camera, err := simulator.Start(config)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, camera.Close()) })
	return camera
}

// awaitPresent waits until the screen shows a frame that the camera took after the call.
func (v *viewer) awaitPresent(selector string, camera *simulator.Server, cameraURL string) {
	v.t.Helper()
	now, err := camera.FrameAt(cameraURL, time.Now())
	require.NoError(v.t, err)
	v.AwaitFrame(selector, func(shown uint32) bool { return shown > now })
}
