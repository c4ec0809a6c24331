// Package hlspage plays HLS in Chromium, natively or with hls.js at its defaults, and says what came on screen when.
package hlspage

import (
	_ "embed"
	"image"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"reel/internal/reeltest"
	"reel/internal/reeltest/browser"
)

//go:embed page.html
var html []byte

// Page is a playing video.
type Page struct {
	*browser.Page
	pictures []Picture
}

// Picture is a frame number, reeltest.Blue or reeltest.Unreadable, and when it was shown.
type Picture struct {
	Number int
	At     time.Time
}

// Play needs a playlist that other sites may use.
func Play(t testing.TB, playlist string, native bool) *Page {
	script := filepath.Join(reeltest.Root(), "player", "node_modules", "hls.js", "dist", "hls.min.js")
	require.FileExists(t, script, "make test installs it")
	site := http.NewServeMux()
	site.HandleFunc("/hls.js", func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, script) })
	site.HandleFunc("/{$}", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(html) })
	server := httptest.NewServer(site)
	t.Cleanup(server.Close)
	query := url.Values{"url": {playlist}}
	if native {
		query.Set("native", "")
	}
	p := &Page{Page: browser.Open(t, server.URL+"/?"+query.Encode())}
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the player showed %v, with the errors %q", p.Shown(), p.Errors())
		}
	})
	return p
}

// Errors lists those that stopped the player.
func (p *Page) Errors() []string { return browser.Eval[[]string](p.Page, "errors") }

// Pictures lists all so far.
func (p *Page) Pictures() []Picture {
	type noted struct {
		At    float64 `json:"at"`
		Strip []int   `json:"strip"`
	}
	for _, picture := range browser.Eval[[]noted](p.Page, "pictures.splice(0).map(({at, strip}) => ({at, strip: [...strip]}))") {
		// At this height the strip is the card's first two rows of pixels.
		card := image.NewRGBA(image.Rect(0, 0, 20, 12))
		for i, value := range picture.Strip {
			card.Pix[i] = byte(value)
		}
		p.pictures = append(p.pictures, Picture{reeltest.Identify(card), time.UnixMicro(int64(picture.At * 1000))})
	}
	return p.pictures
}

// Shown lists the frame numbers so far, with repeats in a row left out.
func (p *Page) Shown() (numbers []int) {
	for _, picture := range p.Pictures() {
		numbers = append(numbers, picture.Number)
	}
	return slices.Compact(numbers)
}
