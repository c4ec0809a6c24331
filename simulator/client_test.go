package simulator

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

// rig is a server reached through in-memory pipes, on synctest's clock: minutes pass at once, and every
// packet arrives exactly when it is due.
type rig struct {
	t      *testing.T
	server *Server
	start  time.Time
}

func simulate(t *testing.T, config Config, test func(t *testing.T, r rig)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		if config.LedgerFrames == 0 {
			config.LedgerFrames = 100_000
		}
		server, err := newServer(config)
		require.NoError(t, err)
		defer server.goroutines.Wait()
		defer server.cancel()
		test(t, rig{t, server, time.Now()})
	})
}

func cameraURL(query string) string { return "rtsp://127.0.0.1:1/cam/realmonitor?" + query }

func (r rig) ledger(query string) Ledger {
	synctest.Wait()
	ledger, err := r.server.Ledger(cameraURL(query))
	require.NoError(r.t, err)
	return ledger
}

func (r rig) dial(query string) *client {
	near, far := net.Pipe()
	r.server.goroutines.Go(func() { r.server.serve(far) })
	return newClient(r.t, near, cameraURL(query), r.start)
}

// watch plays a camera for a while, and then hangs up.
func (r rig) watch(query string, d time.Duration) capture {
	c := r.dial(query).play()
	defer c.socket.Close()
	return c.after(d)
}

// client is a plain RTSP client that keeps all that it receives.
type client struct {
	t        *testing.T
	socket   net.Conn
	url      string
	start    time.Time
	sequence int
	session  string
	sdp      string
	replies  chan response
	// reading is emptied to stop the client from reading.
	reading chan struct{}

	mu       sync.Mutex
	received capture
	err      error
	closedAt time.Duration
}

type response struct{ head, body string }

// status is 0 for a request that got no answer.
func (r response) status() int {
	code, _ := strconv.Atoi(firstMatch(`^RTSP/1.0 (\d+)`, r.head))
	return code
}

func (r response) header(name string) string { return firstMatch(`\n`+name+`: (.*)\r`, r.head) }

func firstMatch(pattern, text string) string {
	if match := regexp.MustCompile(pattern).FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}

func newClient(t *testing.T, socket net.Conn, url string, start time.Time) *client {
	c := &client{t: t, socket: socket, url: url, start: start, replies: make(chan response, 16), reading: make(chan struct{}, 1)}
	c.reading <- struct{}{}
	go func() {
		defer close(c.replies)
		in := bufio.NewReader(socket)
		var err error
		for err == nil {
			c.reading <- <-c.reading
			err = c.readMessage(in)
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		c.err, c.closedAt = err, time.Since(start)
	}()
	return c
}

func (c *client) readMessage(in *bufio.Reader) error {
	header, err := in.Peek(4)
	if err != nil {
		return err
	}
	if header[0] == '$' {
		data := make([]byte, 4+int(binary.BigEndian.Uint16(header[2:])))
		if _, err := io.ReadFull(in, data); err != nil {
			return err
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		c.received = append(c.received, arrival{time.Since(c.start), int(data[1]), data[4:]})
		return nil
	}
	var r response
	for !strings.HasSuffix(r.head, "\r\n\r\n") {
		line, err := in.ReadString('\n')
		if err != nil {
			return err
		}
		r.head += line
	}
	length, _ := strconv.Atoi(r.header("Content-Length"))
	body := make([]byte, length)
	if _, err = io.ReadFull(in, body); err == nil {
		r.body = string(body)
		c.replies <- r
	}
	return err
}

// patience is long enough for a loaded machine, and costs nothing on synctest's clock.
const patience = 10 * time.Second

func (c *client) post(method, url string, headers ...string) {
	c.sequence++
	headers = append(headers, fmt.Sprint("CSeq: ", c.sequence))
	if c.session != "" {
		headers = append(headers, "Session: "+c.session)
	}
	_, _ = fmt.Fprintf(c.socket, "%s %s RTSP/1.0\r\n%s\r\n\r\n", method, url, strings.Join(headers, "\r\n"))
}

func (c *client) do(method, url string, headers ...string) response {
	c.post(method, url, headers...)
	select {
	case r := <-c.replies:
		if id := firstMatch(`^(\w+)`, r.header("Session")); id != "" {
			c.session = id
		}
		return r
	case <-time.After(patience):
		return response{}
	}
}

func (c *client) must(method, url string, headers ...string) response {
	c.t.Helper()
	r := c.do(method, url, headers...)
	require.Equal(c.t, 200, r.status(), "%s: %s", method, r.head)
	return r
}

const overTCP = "Transport: RTP/AVP/TCP;unicast"

// play sets up every track. Track n gets channels 2n and 2n+1.
func (c *client) play() *client {
	c.t.Helper()
	described := c.must("DESCRIBE", c.url)
	c.sdp = described.body
	for _, media := range strings.Split(c.sdp, "\nm=")[1:] {
		control := firstMatch(`a=control:(.*)\r`, media)
		if !strings.HasPrefix(control, "rtsp:") {
			control = described.header("Content-Base") + control
		}
		c.must("SETUP", control, overTCP)
	}
	c.must("PLAY", c.url)
	return c
}

// after waits on synctest's clock, and returns all that has arrived.
func (c *client) after(d time.Duration) capture {
	time.Sleep(d)
	synctest.Wait()
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.received)
}

// closed waits for the connection to end, and says when and how it did.
func (c *client) closed() (time.Duration, error) {
	for r := range c.replies {
		c.t.Logf("unread reply: %s", r.head)
	}
	return c.closedAt, c.err
}
