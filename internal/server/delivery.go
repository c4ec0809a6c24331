package server

import (
	"crypto/tls"
	"fmt"
	"net"
	"time"

	"github.com/gin-gonic/gin"

	"reel/internal/access"
	"reel/internal/rtspout"
	"reel/store"
	"reel/video"
)

// DefaultRTSPListen leaves RTSP's usual port to the simulated camera.
const DefaultRTSPListen = "127.0.0.1:8555"

// listenRTSP takes the port, and returns nil if there is to be no RTSP.
func (s *Server) listenRTSP(secure *tls.Config) (net.Listener, error) {
	if s.config.RTSPListen == "" || s.config.RTSPListen == "off" {
		return nil, nil
	}
	listener, err := net.Listen("tcp", s.config.RTSPListen)
	if err != nil && s.config.RTSPListen == DefaultRTSPListen {
		// A port that nobody asked for must not stop the recording.
		s.config.Logger.Warn("RTSP is off: choose a free address with --rtsp-listen", "error", err)
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("%w (choose another address with --rtsp-listen)", err)
	}
	s.afterwards(func() { listener.Close() })
	if s.rtspURL = "rtsp://" + listener.Addr().String(); secure != nil {
		s.rtspURL = "rtsps://" + listener.Addr().String()
		return tls.NewListener(listener, secure.Clone()), nil
	}
	if !listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
		s.config.Logger.Warn("RTSP passwords and video cross the network unencrypted: use --tls-cert and --tls-key")
	}
	return listener, nil
}

func (s *Server) serveRTSP(listener net.Listener) error {
	if listener == nil {
		return nil
	}
	server, err := rtspout.Start(rtspout.Config{Listener: listener, Readers: s.readers, Access: s.access, Logger: s.config.Logger})
	if err == nil {
		s.afterwards(server.Close)
	}
	return err
}

// RTSPURL is empty if RTSP is off.
func (s *Server) RTSPURL() string { return s.rtspURL }

func auditExport(c *gin.Context, name store.Name, covers video.Interval) {
	access.CallerOf(c).Audit(c.Request.Context(), "exported", name.Scope, "stream "+name.Stream,
		fmt.Sprintf("from %s to %s", covers.Begin.UTC().Format(time.RFC3339), covers.End.UTC().Format(time.RFC3339)))
}
