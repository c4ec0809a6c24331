package simulator

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"net"
	"net/url"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/bluenviron/gortsplib/v4/pkg/base"
	"github.com/bluenviron/gortsplib/v4/pkg/conn"
)

const (
	idleTimeout  = 60 * time.Second
	writeTimeout = 30 * time.Second
)

// trackControl is what a client adds to the camera's URL, before or after its query, to name a track.
var trackControl = regexp.MustCompile(`/trackID=(\d)(\?` + controlToken + `)?`)

// connection is one client's RTSP conversation. Its goroutine owns every field; a playing stream shares
// only the socket, whose writes do not interleave.
type connection struct {
	server *Server
	tcp    net.Conn
	socket net.Conn // tcp, or TLS over it
	nonce  string

	camera    *camera // nil until a request names one
	outage    *time.Timer
	announced [][]byte // the parameter sets at DESCRIBE
	session   *session
}

func (s *Server) serve(tcp net.Conn) {
	c := &connection{server: s, tcp: tcp, socket: tcp, nonce: rand.Text()}
	if s.tls != nil {
		c.socket = tls.Server(tcp, s.tls)
	}
	defer context.AfterFunc(s.closing, func() { c.hangUp(false) })()
	err := c.converse()
	c.hangUp(false)
	if c.session != nil && errors.Is(err, os.ErrDeadlineExceeded) {
		c.camera.ledger.update(func(l *Ledger) { l.Timeouts++ })
	}
	c.endSession(false)
	c.leaveCamera()
}

// converse answers requests until the socket fails or is closed.
func (c *connection) converse() error {
	messages := conn.NewConn(c.socket)
	c.stayAlive()
	for {
		message, err := messages.Read()
		if err != nil {
			return err
		}
		if request, ok := message.(*base.Request); ok {
			if err := c.handle(request); err != nil {
				return err
			}
		}
	}
}

// hangUp may be called from any goroutine.
func (c *connection) hangUp(reset bool) {
	if tcp, ok := c.tcp.(*net.TCPConn); ok && reset {
		_ = tcp.SetLinger(0) // fails only if already closed
	}
	c.tcp.Close()
}

func (c *connection) turnAway(reset bool) error {
	c.camera.ledger.update(func(l *Ledger) { l.Refusals++ })
	c.hangUp(reset)
	return net.ErrClosed
}

func (c *connection) fault(id string) *fault {
	if c.camera == nil {
		return nil
	}
	return c.camera.faults[id]
}

func (c *connection) handle(request *base.Request) error {
	if c.session == nil && request.URL != nil && (c.announced == nil || request.Method == base.Describe) {
		// Clients send OPTIONS to any URL; the next request gets the refusal.
		if refusal := c.findCamera(request.URL); refusal != nil && request.Method != base.Options {
			return c.send(request, refusal)
		}
	}
	if f := c.fault(disconnect); f.active(time.Now()) {
		return c.turnAway(f.is("reset"))
	}
	if f := c.fault(stall); f.is("silent") && f.active(time.Now()) {
		return nil
	}
	if refusal := c.admit(request); refusal != nil {
		return c.send(request, refusal)
	}
	switch request.Method {
	case base.Options, base.GetParameter, base.SetParameter:
		return c.keepAlive(request)
	case base.Describe:
		return c.describe(request)
	case base.Setup:
		return c.setup(request)
	case base.Play:
		return c.play(request)
	case base.Teardown:
		c.endSession(true)
		c.stayAlive()
		return c.send(request, success())
	}
	return c.send(request, failure(base.StatusNotImplemented, "Not Implemented"))
}

// admit returns the refusal of a request that lacks credentials, a camera or its session.
func (c *connection) admit(request *base.Request) *reply {
	if request.Method == base.Options {
		return nil
	}
	if c.camera == nil || request.URL == nil {
		return failure(base.StatusBadRequest, "The request names no camera")
	}
	if challenge := c.authenticate(request); challenge != nil {
		return challenge
	}
	id, _, _ := strings.Cut(headerValue(request, "Session"), ";")
	needed := id != "" || request.Method == base.Play || request.Method == base.Teardown
	if needed && (c.session == nil || id != c.session.id) {
		return failure(base.StatusSessionNotFound, "Session Not Found")
	}
	return nil
}

func (c *connection) findCamera(requested *base.URL) *reply {
	u, err := url.Parse(strings.TrimSuffix(trackControl.ReplaceAllString(requested.String(), ""), "/"))
	if err != nil || "/"+strings.Trim(u.Path, "/") != c.server.config.Path {
		return failure(base.StatusNotFound, "Not Found")
	}
	found, err := c.server.connect(u.Query())
	if err != nil {
		return failure(base.StatusParameterNotUnderstood, err.Error()) // ffmpeg hides the reason of a 400
	}
	if found == c.camera {
		found.clients.Add(-1)
		return nil
	}
	c.leaveCamera()
	c.camera, c.announced = found, nil
	found.ledger.update(func(l *Ledger) { l.Connections++ })
	f := found.faults[disconnect]
	if at, ok := f.nextStrike(time.Now()); ok {
		c.outage = time.AfterFunc(time.Until(at), func() { c.hangUp(f.is("reset")) })
	}
	return nil
}

func (c *connection) leaveCamera() {
	if c.outage != nil {
		c.outage.Stop()
	}
	if c.camera != nil {
		c.camera.clients.Add(-1)
	}
}

func (c *connection) timeout() time.Duration {
	if f := c.fault(keepalive); f != nil {
		return f.duration("timeout")
	}
	return idleTimeout
}

// stayAlive restarts the wait for the next request. A healthy camera that plays over TCP has no need
// of one: its writes tell it when the client has gone.
func (c *connection) stayAlive() {
	deadline := time.Now().Add(c.timeout())
	if c.session != nil && c.session.stream != nil && c.session.udp == nil && c.fault(keepalive) == nil {
		deadline = time.Time{}
	}
	_ = c.socket.SetReadDeadline(deadline) // the next read reports a closed socket
}

func (c *connection) keepAlive(request *base.Request) error {
	answer := success()
	if request.Method == base.Options {
		answer.add("Public", "OPTIONS, DESCRIBE, SETUP, PLAY, TEARDOWN, GET_PARAMETER, SET_PARAMETER")
	}
	if c.session == nil {
		c.stayAlive()
		return c.send(request, answer)
	}
	c.camera.ledger.update(func(l *Ledger) { l.KeepAlives++ })
	f := c.fault(keepalive)
	switch {
	case request.Method == base.GetParameter && f.is("reject"):
		answer = failure(base.StatusNotImplemented, "Not Implemented")
	case request.Method == base.GetParameter && f.is("ignore"):
	case request.Method == base.Options && f.is("ignore-options"):
	default:
		c.stayAlive()
	}
	if f.is("silent") {
		return nil
	}
	if f.is("cseq") {
		sequence, _ := strconv.Atoi(headerValue(request, "CSeq"))
		request.Header["CSeq"] = base.HeaderValue{strconv.Itoa(sequence + 1000)}
	}
	return c.send(request, answer)
}

func headerValue(request *base.Request, name string) string {
	if values := request.Header[name]; len(values) > 0 {
		return strings.TrimSpace(values[0])
	}
	return ""
}
