package server

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"github.com/google/renameio/v2"

	"reel/internal/quicktcp"
)

const (
	// shutdownGrace is for replies under way. It is short, as the cameras are flushed after it.
	shutdownGrace = 2 * time.Second
	// A renewed certificate is picked up this soon.
	certificateInterval = time.Minute
)

type webServer struct {
	*http.Server
	listener net.Listener
}

// listen takes the port, and answers nothing yet.
func (s *Server) listen() (webServer, error) {
	web := webServer{Server: &http.Server{
		ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10, ConnContext: quicktcp.ConnContext,
		ErrorLog: slog.NewLogLogger(s.config.Logger.Handler(), slog.LevelWarn),
	}}
	scheme := "http"
	if s.config.TLSCert+s.config.TLSKey != "" {
		certificates := &certificateFiles{cert: s.config.TLSCert, key: s.config.TLSKey, logger: s.config.Logger}
		if _, err := certificates.get(nil); err != nil {
			return web, err
		}
		scheme, web.TLSConfig = "https", &tls.Config{GetCertificate: certificates.get}
	}
	var err error
	if web.listener, err = net.Listen("tcp", s.config.Listen); err != nil {
		return web, fmt.Errorf("%w (choose another address with --listen)", err)
	}
	web.listener = quicktcp.Wrap(web.listener)
	s.afterwards(func() { web.listener.Close() })
	address := web.listener.Addr().(*net.TCPAddr)
	if !address.IP.IsLoopback() && web.TLSConfig == nil {
		s.config.Logger.Warn("passwords and video cross the network unencrypted: use --tls-cert and --tls-key, or a proxy")
	}
	if s.url = scheme + "://" + address.String(); address.IP.IsUnspecified() {
		s.url = scheme + "://127.0.0.1:" + strconv.Itoa(address.Port)
	}
	return web, nil
}

func (s *Server) serve(web webServer) {
	requests, endRequests := context.WithCancel(context.Background())
	web.Handler, web.BaseContext = s.handler, func(net.Listener) context.Context { return requests }
	run := func() error { return web.Serve(web.listener) }
	if web.TLSConfig != nil {
		run = func() error { return web.ServeTLS(web.listener, "", "") }
	}
	go func() {
		if err := run(); !errors.Is(err, http.ErrServerClosed) {
			s.config.Logger.Error("the web server has failed; recording goes on", "error", err)
		}
	}()
	s.afterwards(func() {
		endRequests() // live viewers would never finish
		grace, cancel := context.WithTimeout(context.Background(), shutdownGrace)
		defer cancel()
		if web.Shutdown(grace) != nil {
			web.Close()
		}
	})
	// A state folder that is read-only or full must not stop the recording.
	if err := renameio.WriteFile(filepath.Join(s.config.StateDir, URLFile), []byte(s.url+"\n"), 0o600); err != nil {
		s.config.Logger.Warn("the command line will need --server", "error", err)
	}
}

// certificateFiles are read again now and then, so that renewing them needs no restart.
type certificateFiles struct {
	cert, key string
	logger    *slog.Logger

	mutex   sync.Mutex
	current *tls.Certificate
	readAt  time.Time
}

func (f *certificateFiles) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.current != nil && time.Since(f.readAt) < certificateInterval {
		return f.current, nil
	}
	f.readAt = time.Now()
	switch loaded, err := tls.LoadX509KeyPair(f.cert, f.key); {
	case err == nil:
		f.current = &loaded
	case f.current == nil:
		return nil, fmt.Errorf("--tls-cert and --tls-key must name a PEM certificate and its key: %w", err)
	default:
		f.logger.Warn("the certificate cannot be read again, so the old one stays", "error", err)
	}
	return f.current, nil
}
