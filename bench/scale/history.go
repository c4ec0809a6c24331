package main

import (
	"bytes"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"reel/index"
	"reel/internal/reeltest"
	"reel/store/pravega/pravegatest"
	"reel/video"
)

const warmRounds, coldRounds, placeLength = 15, 5, 4 * time.Second

// archive is a served recording, and the times at which it has real video.
type archive struct {
	*reeltest.Appliance
	st     reeltest.Store
	whole  video.Interval
	places []index.Time
	client *reeltest.Downloader
}

// operations each take a moment with real video, and return how long they took.
var operations = []struct {
	name string
	run  func(*archive, *testing.T, index.Time) time.Duration
}{
	{"`reel serve` starts", func(a *archive, t *testing.T, _ index.Time) time.Duration { return a.restart(t) }},
	{"A minute's playlist, init and first segment", (*archive).firstPicture},
	{"A day's playlist", func(a *archive, t *testing.T, at index.Time) time.Duration {
		return a.get(t, a.playlist(at, 24*time.Hour))
	}},
	{"The live playlist, for its first viewer", func(a *archive, t *testing.T, _ index.Time) time.Duration {
		a.restart(t)
		return a.get(t, a.base("")+"live.m3u8")
	}},
	{"The whole timeline", func(a *archive, t *testing.T, _ index.Time) time.Duration {
		return a.get(t, fmt.Sprintf("%stimeline?begin=%s&end=%s", a.base("/api/v1"), a.whole.Begin, a.whole.End))
	}},
	{"A preview", func(a *archive, t *testing.T, at index.Time) time.Duration {
		return a.get(t, a.base("/api/v1")+"preview.mp4?at="+at.String())
	}},
	{"`reel ls`", func(a *archive, t *testing.T, _ index.Time) time.Duration { return a.reel(t, "ls", a.st.Scope) }},
	{"`reel export` of 2 s", func(a *archive, t *testing.T, at index.Time) time.Duration {
		return a.reel(t, "export", a.st.Name("gate").String(), "--begin", at.String(), "--end", at.Add(2*time.Second).String(), "-o", filepath.Join(t.TempDir(), "clip.mp4"))
	}},
}

// history fabricates recordings with a record every 2 s, and 5,000 gaps a month.
func history(t *testing.T) {
	header, rows := "| Milliseconds |", make([]string, len(operations))
	column := func(name string, a *archive, rounds int, prepare func()) {
		header += " " + name + " |"
		for i, operation := range operations {
			var times []time.Duration
			for round := range rounds {
				prepare()
				times = append(times, operation.run(a, t, a.places[round*len(a.places)/rounds]))
			}
			rows[i] += " " + milliseconds(reeltest.Median(times)) + " |"
		}
	}
	for _, length := range []struct {
		name string
		days int
	}{{"minute", 0}, {"month", 30}, {"year", 365}} {
		a := fabricate(t, reeltest.Folder(t), length.days)
		if column("Folder, a "+length.name, a, warmRounds, func() {}); length.days > 0 {
			column("Cold", a, coldRounds, func() { a.chill(t) })
		}
		a.Stop(t)
		a = fabricate(t, reeltest.Pravega(t, pravegatest.Plain(t)), length.days)
		column("Pravega", a, warmRounds, func() {})
		a.Stop(t)
	}
	fmt.Printf("\n%s\n|---|%s\n", header, strings.Repeat("--:|", strings.Count(header, "|")-2))
	for i, operation := range operations {
		fmt.Printf("| %s |%s\n", operation.name, rows[i])
	}
	fmt.Println("Targets, for a month in a folder: 5 ms for a minute's playlist and segment, 200 for a day's playlist, 50 for the timeline.")
}

func fabricate(t *testing.T, st reeltest.Store, days int) *archive {
	a, footage := &archive{st: st}, reeltest.Footage{FrameBytes: frameBytes, Epoch: index.Now().Add(-2 * time.Minute)}
	if days == 0 {
		require.NoError(t, footage.Record(t.Context(), st, st.Name("gate"), [2]int{0, 1800}))
		a.whole, a.places = video.Interval{Begin: footage.Epoch, End: footage.Time(1800)}, []index.Time{footage.Epoch}
	} else {
		h, err := reeltest.FabricateHistory(t.Context(), st, st.Name("gate"),
			reeltest.HistoryOptions{Days: days, Gaps: days * 5000 / 30, PlaceLength: placeLength, Footage: footage})
		require.NoError(t, err)
		// The live playlist needs more real video than the last place has.
		end := h.Footage.Number(h.End)
		require.NoError(t, h.Footage.Record(t.Context(), st, st.Name("gate"), [2]int{end, end + 600}))
		a.whole = h.Interval
		for _, place := range h.Places[1 : len(h.Places)-1] {
			a.places = append(a.places, place.Begin)
		}
	}
	a.Appliance = reeltest.Serve(t, st)
	a.client = reeltest.NewDownloader(a.Token)
	return a
}

func (a *archive) base(prefix string) string {
	return a.URL + prefix + "/scopes/" + a.st.Scope + "/streams/gate/"
}

func (a *archive) playlist(begin index.Time, length time.Duration) string {
	return fmt.Sprintf("%sm3u8?begin=%s&end=%s", a.base(""), begin, min(begin.Add(length), a.whole.End))
}

func (a *archive) get(t *testing.T, url string) time.Duration {
	_, took := a.client.Timed(t, url)
	return took
}

func (a *archive) reel(t *testing.T, args ...string) time.Duration {
	command := a.Command(t, args...)
	began := time.Now()
	reeltest.Output(t, command)
	return time.Since(began)
}

var firstURIs = regexp.MustCompile(`(?s)(init/\d+\.mp4).*?(media/[\d-]+\.mp4)`)

func (a *archive) firstPicture(t *testing.T, begin index.Time) time.Duration {
	var playlist bytes.Buffer
	began := time.Now()
	_, err := a.client.Copy(&playlist, a.playlist(begin, time.Minute))
	require.NoError(t, err)
	var size int64
	for _, uri := range firstURIs.FindStringSubmatch(playlist.String())[1:] {
		size, _ = a.client.Timed(t, a.base("")+uri)
	}
	took := time.Since(began)
	require.Greater(t, size, int64(60*frameBytes))
	return took
}

// restart returns the time until the new server answers.
func (a *archive) restart(t *testing.T) time.Duration {
	a.Stop(t)
	began := time.Now()
	a.Appliance = a.Again(t)
	_, err := a.client.Copy(io.Discard, a.URL+"/ishealthy")
	require.NoError(t, err)
	return time.Since(began)
}

// chill restarts the server, with the recording's files dropped from the page cache.
func (a *archive) chill(t *testing.T) {
	a.restart(t)
	reeltest.Evict(t, filepath.Join(a.st.Folder, a.st.Scope))
}
