package player_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reel/index"
	"reel/internal/reeltest"
	"reel/internal/reeltest/browser"
	"reel/video"
	"reel/video/fmp4"
)

func (v *viewer) awaitSpan(wanted func(time.Duration) bool) {
	v.t.Helper()
	reeltest.Eventually(v.t, "the timeline to zoom", func() bool {
		begin, end := v.timelineSpan()
		return wanted(end.Sub(begin))
	})
}

func TestTheTimelineZoomsFromAMonthToSeconds(t *testing.T) {
	v := newViewer(t)
	v.Zone("UTC")
	history, err := reeltest.FabricateHistory(t.Context(), v.store, v.store.Name("gate"), reeltest.HistoryOptions{
		End: index.FromUTC(time.Date(2024, 5, 31, 12, 0, 0, 0, time.UTC)), PlaceLength: 20 * time.Second,
	})
	require.NoError(t, err)
	footage, place := history.Footage, history.Places[14]
	v.watch("gate", at(place.Begin)+"&paused")
	v.awaitExactly(picture, footage.Number(place.Begin))

	v.Fill(`[aria-label="Timeline span"]`, fmt.Sprint((31 * 24 * time.Hour).Milliseconds()))
	v.Await(`document.querySelector(".gaps.brief").getAttribute("d").split("M").length > 500`)
	v.AwaitText(".ruler", "May 20")
	v.shoot("month")

	v.Keys("g")
	v.AwaitElement(`.days [title^="Wed, May 1, 2024: 1"]:enabled`)
	v.shoot("calendar")
	v.Click(`.days [title^="Wed, May 1, 2024"]`)
	v.Fill(`[aria-label="Time"]`, "12:00:10")
	v.Press("Go")
	v.awaitExactly(picture, 300)

	v.Keys("++++++++++++")
	v.awaitSpan(func(span time.Duration) bool { return span < 10*time.Second })
	v.AwaitText(".ruler", "12:00:1")
	x, y := v.pointAt(footage.Time(300).UTC())
	v.Scroll(x, y, 750)
	v.awaitSpan(func(span time.Duration) bool { return span > 30*time.Second })
	_, end := v.timelineSpan()
	v.Drag(".ruler", 0.5, 0.7)
	reeltest.Eventually(t, "the timeline to pan", func() bool {
		_, panned := v.timelineSpan()
		return end.Sub(panned) > 7*time.Second
	})

	v.Hover(v.pointAt(footage.Time(500).UTC()))
	v.awaitExactly(".preview canvas", 480)
	v.shoot("preview")
	v.Hover(v.pointAt(history.Gaps[0].Begin.Add(time.Second).UTC()))
	v.AwaitText(".preview", "No video for 2 s")

	v.ClickAt(v.pointAt(footage.Time(500).UTC()))
	assert.InDelta(t, 500, v.AwaitFrame(picture, func(shown uint32) bool { return shown != 300 }), 2)
}

func TestBothCopiesOfARepeatedHourCanBeShownAndExported(t *testing.T) {
	v := newViewer(t)
	v.Zone("America/New_York")
	download := v.Downloads()
	// It is 01:30 in New York at frames 0 and 3600.
	footage := reeltest.Footage{Epoch: index.FromUTC(time.Date(2024, 11, 3, 5, 30, 0, 0, time.UTC)), FPS: 1}
	v.record("gate", footage, [2]int{0, 60}, [2]int{3600, 3660})
	v.watch("gate", "&paused")
	v.AwaitText(".ruler", "01:40 EDT")
	v.AwaitText(".ruler", "01:20 EST")

	for _, copy := range []struct {
		button, zone, offset string
		frame                int
	}{{"Second (EST)", "EST", "-0500", 3610}, {"First (EDT)", "EDT", "-0400", 10}} {
		v.Keys("g")
		v.Fill(`[aria-label="Time"]`, "01:30:10")
		v.AwaitText("dialog", "came twice")
		v.shoot("repeated-hour")
		v.Press(copy.button)
		v.awaitExactly(picture, copy.frame)
		v.AwaitText(".clock", "01:30:10.000")
		v.AwaitText(".clock", copy.zone)
		v.Keys("s")
		download("gate_2024-11-03T013010.*" + copy.offset + ".png")

		v.Keys(kb.Escape + "i" + kb.ArrowRight)
		v.awaitExactly(picture, copy.frame+10)
		v.Keys("o")
		v.AwaitText(".range-bar", "10 s")
		v.Press("Download")
		saved := download(footage.Time(copy.frame).UTC().Format("gate-20060102T150405Z") + ".mp4")
		assert.Equal(t, reeltest.Counting([2]int{copy.frame, copy.frame + 10}), reeltest.Numbers(t, saved))
	}

	spring := reeltest.Footage{Epoch: index.FromUTC(time.Date(2024, 3, 10, 6, 59, 0, 0, time.UTC)), FPS: 1}
	v.record("spring", spring, [2]int{0, 120})
	v.watch("spring", "&paused")
	v.AwaitText(".ruler", "01:59:30")
	v.AwaitText(".ruler", "03:00:30")
	v.Keys("g")
	v.Fill(`[aria-label="Time"]`, "02:30:00")
	v.AwaitText("dialog", "was skipped")
}

func TestARangeWhoseTracksChangeIsDownloadedWhole(t *testing.T) {
	v, silent := newViewer(t), past()
	download := v.Downloads()
	withSound := silent
	withSound.Audio = &fmp4.Audio{Codec: fmp4.Opus, SampleRate: 48000, Channels: 2}
	v.record("gate", silent, [2]int{0, 60})
	v.record("gate", withSound, [2]int{60, 150})
	v.watch("gate", "&paused&begin="+silent.Time(0).String()+"&end="+silent.Time(150).String())
	v.Press("Download")
	assert.Len(t, reeltest.Pictures(t, download("*080000Z.mp4")), 60)
	assert.Len(t, reeltest.Pictures(t, download("*080002Z.mp4")), 90)
}

func TestARangeIsDownloadedOrKeptAsAClip(t *testing.T) {
	v, footage := newViewer(t), past()
	download := v.Downloads()
	v.record("gate", footage, [2]int{0, 180}, [2]int{300, 900})
	v.watch("gate", at(footage.Time(120))+"&paused")
	v.awaitExactly(picture, 120)
	v.Keys("i" + kb.ArrowRight)
	v.awaitExactly(picture, 420)
	v.Keys("o")
	v.AwaitText(".range-bar", "10 s, with 6 s of video")
	v.shoot("range")
	v.Press("Download")
	assert.InDelta(t, 180, len(reeltest.Pictures(t, download("*.mp4"))), 1)

	v.Press("Keep as clip")
	v.Fill(`dialog input`, "a/b")
	v.Press("Keep")
	v.AwaitElement(`dialog [role=alert]`)
	v.Fill(`dialog input`, "red van")
	v.Press("Keep")
	v.Await(`!document.querySelector(".range-bar")`)

	require.NoError(t, video.Delete(t.Context(), v.store, v.store.Name("gate")))
	v.Press("Clips")
	v.AwaitFrame(".recording canvas", nil)
	v.shoot("clips")
	v.Press("red-van")
	assert.GreaterOrEqual(t, v.AwaitFrame(picture, nil), uint32(120))
	v.Press("Back")
	v.Press("Delete red-van")
	v.Press("Delete")
	v.AwaitText(".empty", "no clips yet")
}

func TestOnAPhone(t *testing.T) {
	v, footage := newViewer(t), past()
	v.Phone()
	for _, stream := range []string{"gate", "yard", "dock", "lobby"} {
		v.record(stream, footage, [2]int{0, 600}, [2]int{800, 1800})
	}
	touch := func(kind input.DispatchTouchEventType, fractions ...float64) {
		points := []*input.TouchPoint{}
		for finger, fraction := range fractions {
			x, y := v.Box(".lanes").At(fraction)
			points = append(points, &input.TouchPoint{X: x, Y: y, ID: new(float64(finger))})
		}
		browser.Call(v.Page, input.DispatchTouchEvent, input.DispatchTouchEventParams{Type: kind, TouchPoints: points})
	}
	swipe := func(from, to []float64) {
		touch("touchStart", from...)
		touch("touchMove", to...)
		touch("touchEnd")
	}
	fits := func(name string) {
		v.shoot(name)
		assert.Equal(t, 390, browser.Eval[int](v.Page, `Math.max(innerWidth, document.documentElement.scrollWidth)`), name)
	}

	v.watch("gate", at(footage.Time(300))+"&paused")
	v.awaitExactly(picture, 300)
	fits("phone-player")
	swipe([]float64{v.fractionAt(footage.Time(300).UTC())}, []float64{v.fractionAt(footage.Time(1200).UTC())})
	assert.InDelta(t, 1200, v.AwaitFrame(picture, func(shown uint32) bool { return shown != 300 }), 10, "dragging the playhead")
	v.Press("Select a range")
	v.AwaitText(".range-bar", "12 s")
	swipe([]float64{v.fractionAt(footage.Time(1560).UTC()) + 0.01}, []float64{v.fractionAt(footage.Time(1800).UTC())})
	v.AwaitText(".range-bar", "20 s")
	fits("phone-range")
	swipe([]float64{0.3, 0.4}, []float64{0.1, 0.6})
	v.awaitSpan(func(span time.Duration) bool { return span < 20*time.Second })

	v.Theme("dark")
	v.Press("Wall")
	v.AwaitMotion(v.tile("lobby") + " video")
	fits("phone-wall")
	v.Press("Recordings")
	v.AwaitFrame(".recording canvas", nil)
	fits("phone-recordings")
}
