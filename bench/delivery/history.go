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
	"reel/store/connect"
	"reel/store/pravega/pravegatest"
)

// A frame of this size makes 4 Mbit/s, and a first segment of 1 MB.
const frameBytes = 16_667

const coldRounds = 5

type month struct {
	*reeltest.History
	*reeltest.Appliance
	st     reeltest.Store
	client *client
}

func history(t *testing.T) {
	fmt.Println("\n| 30 days, 5,000 gaps | One-minute playlist, init and first segment | 24-hour playlist |\n|---|---|---|")
	folder := fabricate(t, reeltest.Folder(t))
	folder.row(t, "Folder, warm", len(folder.Places)-2, func() {})
	folder.row(t, "Folder, cold cache and a new server", coldRounds, func() { folder.chill(t) })
	folder.Stop(t)
	pravega := fabricate(t, reeltest.Pravega(t, pravegatest.Plain(t)))
	pravega.row(t, "Pravega", len(pravega.Places)-2, func() {})
}

func fabricate(t *testing.T, st reeltest.Store) *month {
	h, err := reeltest.FabricateHistory(t.Context(), st, st.Name("month"),
		reeltest.HistoryOptions{PlaceLength: 4 * time.Second, Footage: reeltest.Footage{FrameBytes: frameBytes}})
	require.NoError(t, err)
	a := reeltest.Serve(t, st)
	return &month{h, a, st, newClient(a.Token)}
}

// row asks for another day in each round.
func (m *month) row(t *testing.T, name string, rounds int, prepare func()) {
	var minutes, days []time.Duration
	for _, place := range m.Places[1 : 1+rounds] {
		prepare()
		minutes = append(minutes, m.firstPicture(t, place.Begin))
	}
	for _, place := range m.Places[1 : 1+rounds] {
		prepare()
		_, took := m.client.timed(t, m.playlist(place.Begin, 24*time.Hour))
		days = append(days, took)
	}
	fmt.Printf("| %s | %s | %s |\n", name, milliseconds(median(minutes)), milliseconds(median(days)))
}

func (m *month) base() string { return m.URL + "/scopes/" + m.st.Scope + "/streams/month/" }

func (m *month) playlist(begin index.Time, length time.Duration) string {
	return fmt.Sprintf("%sm3u8?begin=%s&end=%s", m.base(), begin, begin.Add(length))
}

var firstURIs = regexp.MustCompile(`(?s)(init/\d+\.mp4).*?(media/[\d-]+\.mp4)`)

func (m *month) firstPicture(t *testing.T, begin index.Time) time.Duration {
	var playlist bytes.Buffer
	began := time.Now()
	_, err := m.client.get(m.playlist(begin, time.Minute), &playlist)
	require.NoError(t, err)
	var size int64
	for _, uri := range firstURIs.FindStringSubmatch(playlist.String())[1:] {
		size, _ = m.client.timed(t, m.base()+uri)
	}
	took := time.Since(began)
	require.Greater(t, size, int64(60*frameBytes))
	return took
}

// chill restarts the server, with the recording's files dropped from the page cache.
func (m *month) chill(t *testing.T) {
	m.Stop(t)
	m.Appliance = m.Again(t)
	_, err := m.client.get(m.URL+"/ishealthy", io.Discard)
	require.NoError(t, err)
	_, uri, _ := strings.Cut(m.st.Env[0], "=")
	folder, _, err := connect.Folder(uri)
	require.NoError(t, err)
	reeltest.Evict(t, filepath.Join(folder, m.st.Scope))
}
