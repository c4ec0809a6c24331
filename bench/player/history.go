package main

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"reel/internal/reeltest"
	"reel/internal/reeltest/browser"
)

const placeLength = 8 * time.Second

// month is a fabricated history, with a server and a paused player on it.
type month struct {
	*reeltest.History
	t      *testing.T
	store  reeltest.Store
	server *reeltest.Appliance
	page   *browser.Page
	random *rand.Rand
}

func measureHistory(t *testing.T, st reeltest.Store, row func(string, []time.Duration)) {
	history, err := reeltest.FabricateHistory(t.Context(), st, st.Name("gate"), reeltest.HistoryOptions{
		PlaceLength: placeLength, Footage: reeltest.Footage{Width: 1920, Height: 1080, FrameBytes: 500_000 / 30},
	})
	require.NoError(t, err)
	m := &month{History: history, t: t, store: st, server: reeltest.Serve(t, st), random: rand.New(rand.NewPCG(1, 1))}
	repeat := func(measure func(round int) time.Duration) (times []time.Duration) {
		for round := range *seeks {
			times = append(times, measure(round))
		}
		return times
	}
	folder, isFolder := strings.CutPrefix(st.Env[0], "PRAVEGA_CONTROLLER_URI=file://")

	row("Month's timeline", repeat(func(int) time.Duration { return m.timeline() }))
	if isFolder {
		row("Month's timeline, new server and cold cache", repeat(func(int) time.Duration {
			m.server.Stop(t)
			m.server = m.server.Again(t)
			reeltest.Evict(t, folder)
			return m.timeline()
		}))
	}
	m.page = browser.Open(t, m.server.SignInURL(t))
	m.page.Zone("UTC")
	m.page.Go(fmt.Sprintf("%s/player?scope=%s&stream=gate&paused&t=%s", m.server.URL, st.Scope, m.Begin))
	m.page.AwaitFrame(picture, nil)
	row("Seek to picture, 1080p", repeat(m.seek))
	if isFolder {
		row("Seek to picture, 1080p, cold cache", repeat(func(round int) time.Duration {
			reeltest.Evict(t, folder)
			return m.seek(round + 15)
		}))
	}
}

// timeline asks as the player does for a view of a month.
func (m *month) timeline() time.Duration {
	path := fmt.Sprintf("/api/v1/scopes/%s/streams/gate/timeline?steps=4000&begin=%s&end=%s", m.store.Scope, m.Begin, m.End.Add(30*24*time.Hour))
	began := time.Now()
	reply := m.server.Do(m.t, http.MethodGet, path, "")
	took := time.Since(began)
	require.Greater(m.t, strings.Count(reply.Body, "seconds"), 1000, "%.200s", reply.Body)
	return took
}

// seek goes to a random frame on another day, and times it from the click to the presentation of that very frame.
func (m *month) seek(round int) time.Duration {
	place := m.Places[1+round*7%30]
	number := m.Footage.Number(place.Begin) + m.random.IntN(30*int(placeLength/time.Second-2))
	target := m.Footage.Time(number).Add(10 * time.Millisecond).UTC()

	m.page.Keys("g")
	m.page.AwaitElement(".days button:enabled")
	day := fmt.Sprintf(`.days [title^="%s"]`, target.Format("Mon, Jan 2, 2006"))
	for m.page.Count(day) == 0 {
		shown, err := time.Parse("January 2006", m.page.Text(".calendar b"))
		require.NoError(m.t, err)
		m.page.Press(map[bool]string{true: "Previous month", false: "Next month"}[target.Before(shown)])
	}
	m.page.Click(day + ":enabled")
	m.page.Fill(`[aria-label="Time"]`, target.Format("15:04:05.000"))
	m.page.Exec(`document.querySelector(".calendar").noValidate = true; addEventListener("pointerup", e => clicked = Date.now() - performance.now() + e.timeStamp)`)
	trace := m.page.Trace(picture)
	m.page.Press("Go")

	// Looking sooner would take time from the browser.
	time.Sleep(time.Second / 2)
	var shown []browser.Shown
	isTarget := func(s browser.Shown) bool { return int(s.Number) == number }
	reeltest.Eventually(m.t, fmt.Sprint("frame ", number), func() bool {
		shown = trace()
		return slices.ContainsFunc(shown, isTarget)
	})
	clicked := browser.Shown{UnixMilli: browser.Eval[float64](m.page, "clicked")}
	return shown[slices.IndexFunc(shown, isTarget)].At().Sub(clicked.At())
}
