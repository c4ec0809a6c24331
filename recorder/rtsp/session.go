package rtsp

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/bluenviron/gortsplib/v4/pkg/base"

	"reel/recorder/rtpread"
)

const (
	// A camera that comes back is noticed at the next SYN, which the kernel sends ever more rarely.
	dialTimeout  = 3 * time.Second
	replyTimeout = 10 * time.Second
	maxRedirects = 3
)

// Session is one connection to a camera, used from one goroutine: Dial, Setup
// for each track, Play, Poll on every tick, Close.
type Session struct {
	// Tracks is what the camera offers.
	Tracks []Track
	// Server is the camera's name for itself, if it gives one.
	Server string

	target     Target
	socket     *rtpread.Socket
	conn       net.Conn
	stopCancel func() bool
	reader     rtpread.Interleaved
	login      login

	contentBase, aggregate *url.URL
	sequence               int
	id                     string
	reply                  *message
	receivers              []*receiver
	keepAlive              keepAlive
}

// Dial connects and asks what the camera offers. Until Play has returned, ending ctx interrupts the session.
func Dial(ctx context.Context, target Target) (*Session, error) {
	for redirects := 0; ; redirects++ {
		s := &Session{target: target, login: login{user: target.User, password: target.Password}}
		if err := s.connect(ctx); err != nil {
			return nil, explain(target.address(), err)
		}
		moved, err := s.describe()
		if err == nil && moved == nil {
			return s, nil
		}
		if s.Close(); err != nil {
			return nil, err
		}
		// The password is for the configured host alone, and for no weaker a connection.
		if moved.Hostname() != target.URL.Hostname() || moved.Scheme != "rtsps" && moved.Scheme != target.URL.Scheme {
			return nil, fmt.Errorf("the camera redirects to %s://%s; if that is right, use it as the camera's address", moved.Scheme, moved.Host)
		}
		if target.URL, moved.User = moved, nil; redirects == maxRedirects {
			return nil, errors.New("the camera keeps redirecting")
		}
	}
}

func (s *Session) connect(ctx context.Context) error {
	conn, err := (&net.Dialer{Timeout: dialTimeout}).DialContext(ctx, "tcp", s.target.address())
	if err != nil {
		return err
	}
	if s.socket, err = rtpread.NewSocket(conn); err != nil {
		return errors.Join(err, conn.Close())
	}
	if s.conn = s.socket; s.target.URL.Scheme == "rtsps" {
		config := cmp.Or(s.target.TLS, &tls.Config{}).Clone()
		config.ServerName = s.target.URL.Hostname()
		s.conn = tls.Client(s.socket, config)
	}
	s.reader = rtpread.Interleaved{Source: s.conn, Handler: (*incoming)(s)}
	s.stopCancel = context.AfterFunc(ctx, func() { conn.Close() })
	return nil
}

func (s *Session) describe() (moved *url.URL, err error) {
	// Only the list of methods is wanted, and some cameras refuse to give it.
	options, err := s.exchange(base.Options, s.target.URL, nil)
	if err != nil {
		return nil, err
	}
	if options.status == int(base.StatusUnauthorized) {
		return nil, s.refusal(base.Options, options)
	}
	s.keepAlive.offer(options.header.Get("Public"))
	reply, err := s.exchange(base.Describe, s.target.URL, base.Header{"Accept": {"application/sdp"}})
	if err != nil {
		return nil, err
	}
	if location := reply.header.Get("Location"); reply.status/100 == 3 && location != "" {
		if moved, err = s.target.URL.Parse(location); err != nil {
			return nil, errors.New("the camera redirects to a malformed URL")
		}
		return moved, nil
	}
	if err := s.refusal(base.Describe, reply); err != nil {
		return nil, err
	}
	var control string
	control, s.Tracks = parseSDP(string(reply.body))
	s.Server = cmp.Or(reply.header.Get("Server"), options.header.Get("Server"))
	s.contentBase = s.target.URL
	if announced := cmp.Or(reply.header.Get("Content-Base"), reply.header.Get("Content-Location")); strings.Contains(announced, "://") {
		s.contentBase = resolve(s.target.URL, announced)
	}
	if s.aggregate = resolve(s.contentBase, control); strings.Contains(control, "://") {
		s.contentBase = s.aggregate
	}
	return nil, nil
}

// Play starts the tracks that were set up.
func (s *Session) Play() error {
	if _, err := s.request(base.Play, s.aggregate, base.Header{"Range": {"npt=0.000-"}}); err != nil {
		return err
	}
	// From here on nothing blocks, and Close can still say goodbye after ctx ends.
	s.stopCancel()
	s.keepAlive.start(time.Now())
	return errors.Join(s.conn.SetDeadline(time.Time{}), s.socket.Poll())
}

// Poll hands all that has arrived to the receivers, and keeps the session alive. It never waits for the camera.
func (s *Session) Poll(now time.Time) error {
	for _, r := range s.receivers {
		r.pollUDP()
	}
	err := s.reader.Drain()
	if err == nil {
		err = s.keepAliveIfDue(now)
	}
	if err != nil {
		return explain(s.target.address(), err)
	}
	return nil
}

// Close sends TEARDOWN, as a camera with few client slots would hold ours otherwise.
func (s *Session) Close() {
	s.stopCancel()
	if s.id != "" && s.send(base.Teardown, s.aggregate, nil) == nil {
		s.awaitGoodbye()
	}
	s.socket.Close()
	for _, r := range s.receivers {
		r.closeUDP()
	}
}

// awaitGoodbye reads on for a moment: closing over unread data resets the
// connection, and the camera might never see the TEARDOWN.
func (s *Session) awaitGoodbye() {
	const patience = 3 * rtpread.TickInterval
	deadline := time.Now().Add(patience)
	_ = s.conn.SetReadDeadline(deadline) // a failure shows in the read
	for s.reply = nil; s.reply == nil && time.Now().Before(deadline); time.Sleep(patience / 24) {
		if _, err := s.reader.ReadOnce(); err != nil && !errors.Is(err, rtpread.ErrDrained) {
			return
		}
	}
}

// request is an exchange that must succeed.
func (s *Session) request(method base.Method, target *url.URL, header base.Header) (*message, error) {
	reply, err := s.exchange(method, target, header)
	if err != nil {
		return nil, err
	}
	return reply, s.refusal(method, reply)
}

func (s *Session) refusal(method base.Method, reply *message) error {
	if reply.status/100 == 2 {
		return nil
	}
	return statusError(method, reply.status, s.login.user != "")
}

// exchange sends a request and takes the next reply for its answer, whatever
// CSeq that echoes. It answers one challenge.
func (s *Session) exchange(method base.Method, target *url.URL, header base.Header) (*message, error) {
	for challenged := false; ; challenged = true {
		s.reply = nil
		err := s.conn.SetReadDeadline(time.Now().Add(replyTimeout))
		if err == nil {
			err = s.send(method, target, header)
		}
		for err == nil && s.reply == nil {
			_, err = s.reader.ReadOnce()
		}
		if s.reply == nil {
			return nil, explain(s.target.address(), err)
		}
		if challenged || !s.acceptChallenge(s.reply) {
			return s.reply, nil
		}
	}
}

func (s *Session) acceptChallenge(reply *message) bool {
	return reply.status == int(base.StatusUnauthorized) && s.login.user != "" && s.login.accept(reply.header.Values("WWW-Authenticate"))
}

func (s *Session) send(method base.Method, target *url.URL, header base.Header) error {
	if header == nil {
		header = base.Header{}
	}
	s.sequence++
	header["CSeq"], header["User-Agent"] = base.HeaderValue{strconv.Itoa(s.sequence)}, base.HeaderValue{"Reel"}
	if s.id != "" {
		header["Session"] = base.HeaderValue{s.id}
	}
	authorization, err := s.login.authorization(string(method), target.String())
	if err != nil {
		return err
	}
	if authorization != "" {
		header["Authorization"] = base.HeaderValue{authorization}
	}
	encoded, err := base.Request{Method: method, URL: (*base.URL)(target), Header: header}.Marshal()
	if err != nil {
		return err
	}
	return s.write(encoded)
}

func (s *Session) write(data []byte) error {
	if err := s.conn.SetWriteDeadline(time.Now().Add(dialTimeout)); err != nil {
		return err
	}
	_, err := s.conn.Write(data)
	return err
}

// incoming is the Session as its reader's handler.
type incoming Session

func (s *incoming) Packet(channel int, data []byte) {
	for _, r := range s.receivers {
		switch channel {
		case r.rtpChannel:
			r.rtp(data)
		case r.rtcpChannel:
			r.rtcp(data)
		}
	}
}

func (s *incoming) Message(data []byte) int {
	msg, size := parseMessage(data)
	if size > 0 && msg.status >= int(base.StatusOK) {
		s.reply = &msg
	} else if sequence, err := strconv.Atoi(msg.header.Get("CSeq")); size > 0 && msg.status == 0 && err == nil {
		// A camera's own request asks only whether we are alive. A failure shows in the next read.
		_ = (*Session)(s).write(fmt.Appendf(nil, "RTSP/1.0 200 OK\r\nCSeq: %d\r\n\r\n", sequence))
	}
	return size
}
