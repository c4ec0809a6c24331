package reeltest

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Median is the upper one of an even number.
func Median[T cmp.Ordered](values []T) T { return slices.Sorted(slices.Values(values))[len(values)/2] }

// Verdict words whether a benchmark's target is met.
func Verdict(met bool) string {
	if met {
		return "met"
	}
	return "MISSED"
}

// Benchmark runs a program's parts as tests, for the sake of this package's helpers and
// their cleaning up. -test.run selects among them.
func Benchmark(parts ...testing.InternalTest) { testing.Main(regexp.MatchString, parts, nil, nil) }

// Downloader keeps its connection, asks for gzip as browsers do, and signs in if it has a token.
type Downloader struct {
	http.Client
	token  string
	buffer []byte
	// FirstByte is how long the last reply's body took to begin.
	FirstByte time.Duration
}

// NewDownloader is for one goroutine.
func NewDownloader(token string) *Downloader {
	return &Downloader{Client: http.Client{Transport: &http.Transport{}}, token: token, buffer: make([]byte, 256<<10)}
}

// Copy fails unless the status is 200.
func (d *Downloader) Copy(to io.Writer, url string) (int64, error) {
	request, err := http.NewRequest(http.MethodGet, url, nil)
	if err != nil {
		return 0, err
	}
	if d.token != "" {
		request.Header.Set("Authorization", "Bearer "+d.token)
	}
	began := time.Now()
	reply, err := d.Do(request)
	if err != nil {
		return 0, err
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		return 0, fmt.Errorf("%s: %s", url, reply.Status)
	}
	if _, err := io.CopyBuffer(struct{ io.Writer }{to}, io.LimitReader(reply.Body, 1), d.buffer); err != nil {
		return 0, err
	}
	d.FirstByte = time.Since(began)
	rest, err := io.CopyBuffer(struct{ io.Writer }{to}, reply.Body, d.buffer)
	return 1 + rest, err
}

// Timed downloads a URL and discards it.
func (d *Downloader) Timed(t testing.TB, url string) (size int64, took time.Duration) {
	began := time.Now()
	size, err := d.Copy(io.Discard, url)
	require.NoError(t, err)
	return size, time.Since(began)
}
