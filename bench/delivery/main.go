// Command delivery measures live HLS, history and export, beside MediaMTX, and
// prints Markdown rows. Select parts with -test.run 'Latency|History|Serving'.
package main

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

// The parts run as tests for the sake of reeltest's helpers and their cleaning up.
func main() {
	testing.Main(regexp.MatchString, []testing.InternalTest{{Name: "Latency", F: latency}, {Name: "History", F: history}, {Name: "Serving", F: serving}}, nil, nil)
}

func median[T cmp.Ordered](values []T) T { return slices.Sorted(slices.Values(values))[len(values)/2] }

func milliseconds(d time.Duration) string { return fmt.Sprintf("%.1f ms", d.Seconds()*1000) }

// client keeps its connection, asks for gzip as browsers do, and signs in if it has a token.
type client struct {
	http.Client
	token  string
	buffer []byte
}

func newClient(token string) *client {
	return &client{Client: http.Client{Transport: &http.Transport{}}, token: token, buffer: make([]byte, 256<<10)}
}

func (c *client) get(url string, to io.Writer) (int64, error) {
	request, err := http.NewRequest(http.MethodGet, url, nil)
	if err != nil {
		return 0, err
	}
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	reply, err := c.Do(request)
	if err != nil {
		return 0, err
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		return 0, fmt.Errorf("%s: %s", url, reply.Status)
	}
	return io.CopyBuffer(struct{ io.Writer }{to}, reply.Body, c.buffer)
}

// timed downloads a URL and discards it.
func (c *client) timed(t *testing.T, url string) (size int64, took time.Duration) {
	began := time.Now()
	size, err := c.get(url, io.Discard)
	require.NoError(t, err)
	return size, time.Since(began)
}
