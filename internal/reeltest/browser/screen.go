package browser

import (
	"bytes"
	"image"
	"image/png"
	"os"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"reel/internal/reeltest"
	"reel/video/synth"
)

// Resize sets the window's size.
func (p *Page) Resize(width, height int64) { Run(p, chromedp.EmulateViewport(width, height)) }

// Phone makes the window that of a phone held upright, with a touch screen.
func (p *Page) Phone() {
	Run(p, chromedp.EmulateViewport(390, 844, chromedp.EmulateMobile, chromedp.EmulateTouch, chromedp.EmulateScale(2)))
}

// Theme sets the system's colour scheme: light or dark.
func (p *Page) Theme(scheme string) {
	Call(p, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
	})
}

// Zone sets the viewer's time zone, such as Europe/Berlin.
func (p *Page) Zone(name string) {
	Call(p, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: name})
}

// Screenshot saves the window as a PNG file.
func (p *Page) Screenshot(path string) {
	require.NoError(p.t, os.WriteFile(path, Run(p, chromedp.CaptureScreenshot()), 0o600))
}

// Picture is what the screen shows where a video or canvas element has its picture, without the bars
// beside it. It is nil if there is no such element, or it has no picture.
func (p *Page) Picture(selector string) image.Image {
	p.t.Helper()
	area := Eval[[]float64](p, `(e => {
		const [width, height] = [e?.videoWidth ?? e?.width, e?.videoHeight ?? e?.height];
		if (!width) return [];
		const box = e.getBoundingClientRect(), scale = Math.min(box.width / width, box.height / height);
		const x = box.x + (box.width - width * scale) / 2, y = box.y + (box.height - height * scale) / 2;
		return [x, y, x + width * scale, y + height * scale].map(n => n * devicePixelRatio);
	})(document.querySelector(%s))`, selector)
	if len(area) == 0 {
		return nil
	}
	shot := Call(p, page.CaptureScreenshot, page.CaptureScreenshotParams{OptimizeForSpeed: new(true)})
	window, err := png.Decode(bytes.NewReader(shot.Data))
	require.NoError(p.t, err)
	return window.(interface {
		SubImage(image.Rectangle) image.Image
	}).SubImage(image.Rect(int(area[0]), int(area[1]), int(area[2]), int(area[3])))
}

// Frame reads the number of the simulator's frame that an element has on screen, from a screenshot.
func (p *Page) Frame(selector string) (number uint32, shown bool) {
	p.t.Helper()
	if picture := p.Picture(selector); picture != nil {
		return synth.ReadFrameNumber(picture)
	}
	return 0, false
}

// AwaitFrame waits until an element shows a frame whose number is wanted. Nil wants any.
func (p *Page) AwaitFrame(selector string, wanted func(number uint32) bool) uint32 {
	p.t.Helper()
	var number uint32
	finished := false
	defer func() {
		if !finished {
			p.t.Logf("%s last showed frame %d", selector, number)
		}
	}()
	reeltest.Eventually(p.t, "a frame in "+selector, func() (shown bool) {
		number, shown = p.Frame(selector)
		return shown && (wanted == nil || wanted(number))
	})
	finished = true
	return number
}

// AwaitMotion waits until an element has shown three frames with rising numbers, and returns the last.
func (p *Page) AwaitMotion(selector string) uint32 {
	p.t.Helper()
	last := p.AwaitFrame(selector, nil)
	for range 2 {
		last = p.AwaitFrame(selector, func(number uint32) bool { return number > last })
	}
	return last
}
