package browser

import (
	"math"
	"time"
)

// Shown is one presentation of a simulator's frame.
type Shown struct {
	Number uint32 `json:"number"`
	// UnixMilli is when the browser expected it to reach the screen.
	UnixMilli float64 `json:"at"`
}

// At is when the frame reached the screen.
func (s Shown) At() time.Time { return time.UnixMicro(int64(math.Round(s.UnixMilli * 1000))) }

// The page reads the strip as synth.ReadFrameNumber does, since screenshots are far too slow to see every frame.
const traceScript = `(selector => {
	const video = document.querySelector(selector);
	const strip = new OffscreenCanvas(20, 2).getContext("2d", {willReadFrequently: true});
	const shown = (window.traces ??= {})[selector] = [];
	strip.imageSmoothingEnabled = false;
	video.requestVideoFrameCallback(function note(_, {expectedDisplayTime}) {
		if (traces[selector] !== shown) return;
		strip.drawImage(video, 0, 0, video.videoWidth, video.videoHeight * 32 / 180, 0, 0, 20, 2);
		const pixels = strip.getImageData(0, 0, 20, 2).data;
		let number = 0;
		for (let bit = 0; bit < 32; bit++) number = number * 2 + (pixels[bit * 4 + 1] > 127);
		shown.push({number, at: Date.now() + expectedDisplayTime - performance.now()});
		video.requestVideoFrameCallback(note);
	});
})(%s)`

// Trace notes each frame that a video element presents from now on, in place of an earlier trace.
// It returns a function that lists them so far.
func (p *Page) Trace(selector string) func() []Shown {
	p.t.Helper()
	p.AwaitElement(selector)
	p.Exec(traceScript, selector)
	return func() []Shown { return Eval[[]Shown](p, `traces[%s]`, selector) }
}
