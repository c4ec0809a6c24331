// Package rtspout serves recordings over RTSP, live or from a given time, so that
// other tools can share the recorder's one connection to a camera.
package rtspout

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bluenviron/gortsplib/v4"
	"github.com/bluenviron/gortsplib/v4/pkg/base"
	"github.com/bluenviron/gortsplib/v4/pkg/headers"

	"reel/internal/access"
	"reel/internal/catalog"
	"reel/internal/respond"
)

const (
	// MaxViewers bounds the connections that have been admitted to a recording.
	MaxViewers = 256
	// A viewer is dropped when this many packets, about 12 MB, wait for it.
	writeQueueSize = 8192
	// playTimeout is how long a connection has to get as far as PLAY. gortsplib times out only those that have.
	playTimeout = 30 * time.Second
)

// Config needs every field.
type Config struct {
	// Listener is closed with the server. Wrap it in TLS for rtsps.
	Listener net.Listener
	Readers  *catalog.Readers
	Access   *access.Control
	Logger   *slog.Logger
}

// Server sends RTP inside the RTSP connection only, which needs no other port and loses nothing.
type Server struct {
	Config
	rtsp    *gortsplib.Server
	ctx     context.Context
	stop    context.CancelFunc
	viewers atomic.Int32
	sending sync.WaitGroup
	// timeouts has a *time.Timer for each connection that is not yet playing.
	timeouts sync.Map
}

// Start serves until Close.
func Start(config Config) (*Server, error) {
	s := &Server{Config: config}
	s.ctx, s.stop = context.WithCancel(context.Background())
	s.rtsp = &gortsplib.Server{
		Handler: handler{s}, RTSPAddress: config.Listener.Addr().String(), WriteQueueSize: writeQueueSize,
		// Its reports would go by the clock, and ours give the time of recording from the first picture on.
		DisableRTCPSenderReports: true,
		Listen:                   func(string, string) (net.Listener, error) { return config.Listener, nil },
	}
	return s, s.rtsp.Start()
}

// Close drops all viewers and waits.
func (s *Server) Close() {
	s.stop()
	s.rtsp.Close()
	s.sending.Wait()
}

// handler has gortsplib's callbacks. Those of one connection never overlap.
type handler struct{ *Server }

func (h handler) OnConnOpen(c *gortsplib.ServerHandlerOnConnOpenCtx) {
	h.timeouts.Store(c.Conn, time.AfterFunc(playTimeout, c.Conn.Close))
}

func (h handler) cancelTimeout(conn *gortsplib.ServerConn) {
	if timer, waiting := h.timeouts.LoadAndDelete(conn); waiting {
		timer.(*time.Timer).Stop()
	}
}

// viewerOf admits a connection to the recording that a request names, once.
func (h handler) viewerOf(conn *gortsplib.ServerConn, request *base.Request, path, query string) (*viewer, error) {
	if v, _ := conn.UserData().(*viewer); v != nil {
		if v.target != path+"?"+query {
			return nil, respond.Because(respond.ErrForbidden, "a connection serves one recording")
		}
		return v, nil
	}
	v, err := h.admit(conn, request, path, query)
	if err != nil {
		return nil, err
	}
	if h.viewers.Add(1) > MaxViewers {
		err = respond.Because(respond.ErrTooManyRequests, "there are already %d viewers", MaxViewers)
	} else {
		err = v.describe(h.ctx)
	}
	if err != nil {
		h.viewers.Add(-1)
		return nil, err
	}
	conn.SetUserData(v)
	return v, nil
}

var statuses = map[int]base.StatusCode{
	http.StatusGone:                base.StatusNotFound,
	http.StatusUnprocessableEntity: base.StatusUnsupportedMediaType,
	http.StatusTooManyRequests:     base.StatusServiceUnavailable,
}

// reply puts the cause of an error in the body, for the clients that show one.
func reply(err error) *base.Response {
	if err == nil {
		return &base.Response{StatusCode: base.StatusOK}
	}
	response := &base.Response{
		StatusCode: base.StatusCode(respond.Status(err)), Body: []byte(err.Error() + "\n"), Header: base.Header{"Content-Type": {"text/plain"}},
	}
	if status, differs := statuses[respond.Status(err)]; differs {
		response.StatusCode = status
	}
	if errors.Is(err, respond.ErrUnauthenticated) {
		// Digest would need the passwords themselves, of which only hashes are kept.
		response.Header["WWW-Authenticate"] = base.HeaderValue{`Basic realm="Reel"`}
	}
	return response
}

func (h handler) OnDescribe(c *gortsplib.ServerHandlerOnDescribeCtx) (*base.Response, *gortsplib.ServerStream, error) {
	v, err := h.viewerOf(c.Conn, c.Request, c.Path, c.Query)
	if err != nil {
		return reply(err), nil, nil
	}
	return reply(nil), v.stream, nil
}

func (h handler) OnSetup(c *gortsplib.ServerHandlerOnSetupCtx) (*base.Response, *gortsplib.ServerStream, error) {
	v, _ := c.Conn.UserData().(*viewer)
	if v == nil {
		return reply(respond.Because(respond.ErrForbidden, "SETUP must come on the connection that sent DESCRIBE")), nil, nil
	}
	return reply(nil), v.stream, nil
}

func (h handler) OnPlay(c *gortsplib.ServerHandlerOnPlayCtx) (*base.Response, error) {
	v, _ := c.Conn.UserData().(*viewer)
	if v == nil || v.stream != c.Session.SetuppedStream() {
		return reply(respond.Because(respond.ErrForbidden, "PLAY must come on the connection that sent SETUP")), nil
	}
	if v.session != nil {
		return reply(nil), nil
	}
	if clock := c.Request.Header["Range"]; len(clock) == 1 && strings.HasPrefix(clock[0], "clock=") {
		var wanted headers.Range
		value, _, _ := strings.Cut(clock[0], ";")
		err := wanted.Unmarshal(base.HeaderValue{value})
		times, isClock := wanted.Value.(*headers.RangeUTC)
		if err != nil || !isClock {
			return &base.Response{StatusCode: base.StatusInvalidRange}, nil //nolint:nilerr // an error would hang up
		}
		if err := v.seek(h.ctx, times); err != nil {
			return reply(err), nil
		}
	}
	v.session = c.Session
	c.Session.SetUserData(c.Conn)
	return reply(nil), nil
}

// OnResponse starts the sending, as the stream drops what is written before OnPlay has returned.
func (h handler) OnResponse(conn *gortsplib.ServerConn, response *base.Response) {
	// GStreamer cannot join a track's name to a base that has a query, and the connection remembers that anyway.
	if contentBase := response.Header["Content-Base"]; len(contentBase) == 1 {
		withoutQuery, _, _ := strings.Cut(contentBase[0], "?")
		contentBase[0] = strings.TrimRight(withoutQuery, "/") + "/"
	}
	v, _ := conn.UserData().(*viewer)
	if v == nil || v.session == nil || v.stop != nil {
		return
	}
	h.cancelTimeout(conn)
	var ctx context.Context
	ctx, v.stop = context.WithCancel(h.ctx)
	h.sending.Go(func() {
		defer conn.Close()
		if err := v.play(ctx); err != nil && ctx.Err() == nil {
			h.Logger.Warn("an RTSP viewer was dropped", "stream", v.name.String(), "error", err)
		}
	})
}

// OnStreamWriteError drops a viewer who is too slow, rather than sending pictures with holes.
func (h handler) OnStreamWriteError(c *gortsplib.ServerHandlerOnStreamWriteErrorCtx) {
	c.Session.Close()
}

// OnSessionClose frees the place of a viewer who stays connected after TEARDOWN, once that has been answered.
func (handler) OnSessionClose(c *gortsplib.ServerHandlerOnSessionCloseCtx) {
	if conn, played := c.Session.UserData().(*gortsplib.ServerConn); played {
		time.AfterFunc(time.Second, conn.Close)
	}
}

func (h handler) OnConnClose(c *gortsplib.ServerHandlerOnConnCloseCtx) {
	h.cancelTimeout(c.Conn)
	if v, _ := c.Conn.UserData().(*viewer); v != nil {
		if v.stop != nil {
			v.stop()
		}
		v.stream.Close()
		h.viewers.Add(-1)
	}
}

// Without these, gortsplib writes to the standard log.
func (handler) OnPacketsLost(*gortsplib.ServerHandlerOnPacketsLostCtx) {}
func (handler) OnDecodeError(*gortsplib.ServerHandlerOnDecodeErrorCtx) {}
