package player_test

import (
	"image/png"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reel/internal/reeltest"
	"reel/internal/reeltest/browser"
	"reel/video/synth"
)

func numbers(shown []browser.Shown) (list []int) {
	for _, frame := range shown {
		list = append(list, int(frame.Number))
	}
	return list
}

func TestEveryFrameHasAnAddressAndKeysStepThroughThem(t *testing.T) {
	v, footage := newViewer(t), past()
	download := v.Downloads()
	footage.BFrames = true
	v.record("gate", footage, [2]int{0, 900}, [2]int{3000, 3600})

	v.watch("gate", at(footage.Time(61))+"&paused")
	v.awaitExactly(picture, 61)
	for _, step := range []struct {
		key   string
		frame int
	}{{".", 62}, {".", 63}, {",", 62}, {",", 61}, {",", 60}, {",", 59}, {kb.ArrowRight, 359}, {kb.ArrowLeft, 59}} {
		v.Keys(step.key)
		v.awaitExactly(picture, step.frame)
	}

	// A time in a gap shows what comes next, and a step crosses the gap either way.
	v.watch("gate", at(footage.Time(2000))+"&paused")
	v.awaitExactly(picture, 3000)
	v.moment(func(at time.Time) bool { return at.After(footage.Time(2999).UTC()) })
	v.Keys(",")
	v.awaitExactly(picture, 899)
	v.Keys(".")
	v.awaitExactly(picture, 3000)

	v.Keys("s")
	file, err := os.Open(download("gate_2024-01-15T*.png"))
	require.NoError(t, err)
	defer file.Close()
	snapshot, err := png.Decode(file)
	require.NoError(t, err)
	number, _ := synth.ReadFrameNumber(snapshot)
	assert.Equal(t, []int{3000, 320}, []int{int(number), snapshot.Bounds().Dx()})

	v.Keys("?")
	v.AwaitText("dialog", "One frame back or on")
	v.shoot("keys")
	v.watch("gate", "&t=2031-01-01T00:00:00Z&paused")
	v.awaitExactly(picture, 3599)
	v.watch("gate", "&t=yesterday")
	v.AwaitText(".empty", "t is not a time")
	v.watch("<b>gone", "")
	v.AwaitText(".empty", "<b>gone")
}

func TestPlaysThroughGapsAndChangesOfFormatToTheEnd(t *testing.T) {
	v, plain := newViewer(t), past()
	larger, slow := plain, plain
	larger.Width, larger.Height, larger.BFrames = 640, 360, true
	slow.FPS = 2
	v.record("gate", plain, [2]int{0, 30}, [2]int{35, 60})
	v.record("gate", larger, [2]int{60, 90}, [2]int{9000, 9030})
	v.record("gate", slow, [2]int{10_000, 10_002})
	v.record("gate", plain, [2]int{200_000, 200_015})

	v.watch("gate", "&paused")
	v.awaitExactly(picture, 0)
	trace := v.Trace(picture)
	v.Keys(" ")
	v.AwaitElement(`[aria-label="Play"]`)
	v.awaitExactly(picture, 200_014)
	shown := numbers(trace())
	assert.True(t, slices.IsSorted(shown), "%v", shown)
	assert.Greater(t, len(shown), 10)

	// An address with an end stops there.
	v.watch("gate", "&begin="+plain.Time(9005).String()+"&end="+plain.Time(9020).String())
	v.moment(func(time.Time) bool { return true })
	v.awaitExactly(picture, 9020)
}

func TestSpeeds(t *testing.T) {
	v, footage := newViewer(t), past()
	v.record("gate", footage, [2]int{0, 18_000})
	v.watch("gate", "&speed=0.25&paused")
	v.awaitExactly(picture, 0)
	trace := v.Trace(picture)

	// A busy machine may play slower than asked for a while, so this waits for a stretch at the right pace.
	awaitPace := func(speed float64) []browser.Shown {
		var stretch []browser.Shown
		since := len(trace())
		reeltest.Eventually(t, "the right pace", func() bool {
			stretch = trace()[since:]
			if len(stretch) < 8 {
				return false
			}
			stretch = stretch[len(stretch)-8:]
			first, last := stretch[0], stretch[7]
			pace := float64(last.Number-first.Number) / 30 / last.At().Sub(first.At()).Seconds()
			return pace > speed*0.85 && pace < speed*1.15
		})
		return stretch
	}
	v.Press("Play")
	awaitPace(0.25)
	v.Keys("]]]")
	awaitPace(2)
	v.Fill(`[aria-label="Speed"]`, "16")
	for _, number := range numbers(awaitPace(16)) {
		assert.Zero(t, number%60, "at this speed only key frames are fetched")
	}
	v.Press("Pause")
	v.moment(func(time.Time) bool { return true })
	v.awaitState("recorded")
	number := v.AwaitFrame(picture, nil)
	v.Keys(".")
	v.awaitExactly(picture, int(number)+1)
}

func TestCamerasKeepInStep(t *testing.T) {
	v, footage := newViewer(t), past()
	other := footage
	other.GOP = 47
	v.record("gate", footage, [2]int{0, 6000})
	v.record("yard", other, [2]int{0, 100}, [2]int{190, 6000})
	gate, yard := v.tile("gate")+" video", v.tile("yard")+" video"

	v.Go(v.server.URL + "/wall?camera=yard/gate&camera=yard/yard&paused" + at(footage.Time(77)))
	v.awaitExactly(gate, 77)
	v.awaitExactly(yard, 77)
	v.ClickAt(v.pointAt(footage.Time(120).UTC()))
	v.AwaitText(v.tile("yard"), "No video at this time")
	assert.InDelta(t, 120, v.AwaitFrame(gate, func(shown uint32) bool { return shown != 77 }), 8)
	v.shoot("in-step")

	v.Press("Play")
	traceGate, traceYard := v.Trace(gate), v.Trace(yard)
	v.AwaitFrame(yard, func(shown uint32) bool { return shown > 230 })
	reeltest.Eventually(t, "both to show the same moment", func() bool {
		a, b := traceGate(), traceYard()
		lastA, lastB := a[len(a)-1], b[len(b)-1]
		apart := time.Duration(int(lastA.Number)-int(lastB.Number))*time.Second/30 - lastA.At().Sub(lastB.At())
		return apart.Abs() < 100*time.Millisecond
	})
	v.Press("Pause")
	paused := v.moment(func(at time.Time) bool { return at.After(footage.Time(200).UTC()) })
	number := int(paused.Add(time.Millisecond-1).Sub(footage.Epoch.UTC()) * 30 / time.Second)
	v.awaitExactly(gate, number)
	v.awaitExactly(yard, number)

	v.Hover(v.Box(v.tile("yard")).At(0.5))
	v.Press("Open yard")
	v.AwaitText("h1", "yard")
	v.awaitExactly(picture, number)
}

func TestAMomentsAddressSurvivesSigningIn(t *testing.T) {
	v, footage := newViewer(t), past()
	v.record("gate", footage, [2]int{0, 100})
	browser.Call(v.Page, network.ClearBrowserCookies, cdp.Empty{})
	v.watch("gate", at(footage.Time(77))+"&paused")
	v.Press("Use a token")
	v.Await(`!document.querySelector("[name=name]")`)
	v.Fill(`input[type="password"]`, v.server.Token)
	v.Press("Sign in")
	v.awaitExactly(picture, 77)
	assert.False(t, browser.Eval[bool](v.Page, `performance.getEntriesByType("resource").some(({name}) => name.includes("m3u8"))`))
}
