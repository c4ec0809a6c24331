//go:build gstreamer

package detect_test

import (
	"image"
	"image/color"
	"image/png"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reel/deepstream/detecttest"
	"reel/deepstream/event"
	"reel/index"
	"reel/internal/reeltest"
	"reel/internal/reeltest/browser"
	"reel/simulator"
)

// startExample runs examples/detector.yaml for a camera, with DETR in place of the model that it would fetch.
func startExample(t *testing.T, server *reeltest.Appliance, camera string) {
	model := filepath.Join(t.TempDir(), "detr-resnet-50")
	require.NoError(t, os.Mkdir(model, 0o755))
	require.NoError(t, detecttest.Variant(model, detecttest.Path(t, "detr"), detecttest.SmallPictures))
	example, err := os.ReadFile(filepath.Join(reeltest.Root(), "examples", "detector.yaml"))
	require.NoError(t, err)
	server.Apply(t, strings.NewReplacer("onnx-community/rtdetr_r18vd", model, "name: detector", "name: detector\n  namespace: yard").Replace(string(example)))
	reeltest.Output(t, server.Command(t, "start", "-n", "yard", "pipeline/detector", "CAMERA="+camera))
	server.AwaitState(t, "yard", "pipelines", "detector", "running")
}

// emptyCampus is the footage's median over time, in which nobody walks.
func emptyCampus(t *testing.T) image.Image {
	encoded := reeltest.Output(t, reeltest.FFmpeg(t, "-i", detecttest.Path(t, "people.mp4"),
		"-vf", "fps=1,tmedian=radius=9", "-frames", "1", "-c:v", "png", "-f", "image2pipe", "-"))
	campus, err := png.Decode(strings.NewReader(encoded))
	require.NoError(t, err)
	return campus
}

// unlike is the share of a box, less the edges where it is drawn, in which the screen differs from the campus.
func unlike(screen, campus image.Image, box browser.Box) float64 {
	const steps = 20
	grey := func(picture image.Image, x, y int) int {
		return int(color.GrayModel.Convert(picture.At(x, y)).(color.Gray).Y)
	}
	area, differing := screen.Bounds(), 0
	for i := range steps * steps {
		x, y := int(box.X+box.Width*(0.2+0.6*float64(i%steps)/steps)), int(box.Y+box.Height*(0.1+0.8*float64(i/steps)/steps))
		usual := grey(campus, (x-area.Min.X)*campus.Bounds().Dx()/area.Dx(), (y-area.Min.Y)*campus.Bounds().Dy()/area.Dy())
		if difference := grey(screen, x, y) - usual; max(difference, -difference) > 40 {
			differing++
		}
	}
	return float64(differing) / (steps * steps)
}

// The judge of where people are is what moves in the footage, which owes nothing to the model.
func TestPeopleInRealFootageGetBoxesAndSearchLeadsToThem(t *testing.T) {
	t.Parallel()
	require.FileExists(t, filepath.Join(reeltest.Root(), "player/web/app/main.js"), "the player is not built: make test builds it")
	camera, err := simulator.Start(simulator.Config{Listen: "127.0.0.1:0", File: detecttest.Path(t, "people.mp4")})
	require.NoError(t, err)
	defer camera.Close()
	st := reeltest.Folder(t)
	st.Env = slices.Concat(st.Env, detecttest.Env(t))
	server := reeltest.Serve(t, st)
	server.Record(t, "yard", "campus", camera.URL())
	startExample(t, server, "campus")
	var steps []event.Detection
	reeltest.Eventually(t, "people to be followed for four seconds", func() bool {
		steps = only(detecttest.Events(t, st, st.Name("campus")), "person", event.Moving)
		return len(steps) > 10 && steps[len(steps)-1].Time.Sub(steps[0].Time) > 4*time.Second
	})
	reeltest.Output(t, server.Command(t, "stop", "-n", "yard", "pipeline/detector"))

	page := browser.Open(t, server.SignInURL(t))
	page.Press("Search")
	page.Click(`.filters [type="search"]`)
	page.Keys("person\r")
	page.Await(`location.search.includes("class=person") && !document.querySelector('.sighting:not([data-class="person"])')`)
	walker := `[data-class="person"][data-object="` + steps[0].Object + `"]`
	page.AwaitElement(".sighting" + walker + " a")
	link := browser.Eval[string](page, `document.querySelector(%s).href`, ".sighting"+walker+" a")
	address, err := url.Parse(link)
	require.NoError(t, err)
	at, err := index.ParseTime(address.Query().Get("t"))
	require.NoError(t, err)
	events := detecttest.Events(t, st, st.Name("campus"))
	first := events[slices.IndexFunc(events, func(d event.Detection) bool { return d.Object == steps[0].Object })]
	assert.InDelta(t, 0, at.Sub(first.Time).Seconds(), 0.002, "the link is to the first sighting")
	page.Click(".sighting" + walker + " a")
	page.AwaitElement(".tile video")

	page.Go(link + "&paused")
	page.AwaitElement(".tile .box" + walker)
	campus := emptyCampus(t)
	reeltest.Eventually(t, "the boxes to lie on people", func() bool {
		screen := page.Picture(".tile video")
		if screen == nil {
			return false
		}
		boxes := browser.Eval[[]browser.Box](page, `[...document.querySelectorAll('.tile .box[data-class="person"]')].map(e => e.getBoundingClientRect().toJSON())`)
		onPeople := slices.DeleteFunc(slices.Clone(boxes), func(box browser.Box) bool { return unlike(screen, campus, box) < 0.3 })
		area := screen.Bounds()
		whole := browser.Box{X: float64(area.Min.X), Y: float64(area.Min.Y), Width: float64(area.Dx()), Height: float64(area.Dy())}
		return len(onPeople) >= 2 && 2*len(onPeople) > len(boxes) && unlike(screen, campus, whole) < 0.15
	})
	if folder := os.Getenv("REEL_SCREENSHOTS"); folder != "" {
		page.Screenshot(filepath.Join(folder, "detection.png"))
	}
}
