// Package simulator is an RTSP camera to test against. It sends a numbered test card or loops a clip,
// and on request misbehaves in the ways that real cameras do. docs/simulator.md is its manual.
//
// Every distinct query string is a camera. What a camera sees is a pure function of time, so an idle
// one costs nothing, and each session has a goroutine that makes and sends its own frames.
package simulator

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"net/url"
	"sync"
	"time"
)

// maxCameras bounds the cameras that a server remembers. At the limit it forgets those without clients.
const maxCameras = 4096

// Server is any number of simulated cameras behind one port.
type Server struct {
	config   Config
	tls      *tls.Config
	clip     *clip // nil for the test card
	listener net.Listener

	closing    context.Context
	cancel     context.CancelFunc
	goroutines sync.WaitGroup

	mu      sync.Mutex
	cameras map[string]*camera // by sorted query
}

// Start listens and serves until Close.
func Start(config Config) (*Server, error) {
	s, err := newServer(config)
	if err != nil {
		return nil, err
	}
	address, err := s.config.address()
	if err != nil {
		return nil, err
	}
	if s.listener, err = net.Listen("tcp", address); err != nil {
		return nil, err
	}
	s.goroutines.Go(s.accept)
	return s, nil
}

func newServer(config Config) (*Server, error) {
	s := &Server{config: config.withDefaults(), cameras: map[string]*camera{}}
	var err error
	if s.tls, err = config.tlsConfig(); err != nil {
		return nil, err
	}
	if config.File != "" {
		if s.clip, err = loadClip(config.File); err != nil {
			return nil, fmt.Errorf("clip %s: %w", config.File, err)
		}
	}
	if _, err = s.newCamera(nil, time.Now()); err != nil {
		return nil, err
	}
	if config.VideoEncoderPipeline != "" {
		slog.Warn("VIDEO_ENCODER_PIPELINE is ignored: the simulator runs no encoder; --file plays any encoder's output")
	}
	s.closing, s.cancel = context.WithCancel(context.Background())
	return s, nil
}

// URL is the address of the default camera, without credentials. Append a query for others.
func (s *Server) URL() string {
	address := *s.listener.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	u := url.URL{Scheme: "rtsp", Host: address.String(), Path: s.config.Path}
	if s.tls != nil {
		u.Scheme = "rtsps"
	}
	return u.String()
}

// Close drops every client and waits until nothing is running. It may be called more than once.
func (s *Server) Close() error {
	s.cancel()
	err := s.listener.Close()
	s.goroutines.Wait()
	if errors.Is(err, net.ErrClosed) {
		return nil
	}
	return err
}

func (s *Server) accept() {
	for {
		socket, err := s.listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			slog.Warn("the simulator cannot accept a connection", "error", err)
			time.Sleep(time.Second) // usually out of descriptors, until clients leave
			continue
		}
		s.goroutines.Go(func() { s.serve(socket) })
	}
}

// connect finds the camera for a query, making it at first contact, and counts a client on it.
func (s *Server) connect(query url.Values) (*camera, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := query.Encode()
	c := s.cameras[key]
	if c == nil {
		var err error
		if c, err = s.newCamera(query, time.Now()); err != nil {
			return nil, err
		}
		if len(s.cameras) >= maxCameras {
			maps.DeleteFunc(s.cameras, func(_ string, c *camera) bool { return c.clients.Load() == 0 })
		}
		if len(s.cameras) >= maxCameras {
			return nil, fmt.Errorf("the limit of %d cameras is reached", maxCameras)
		}
		s.cameras[key] = c
	}
	c.clients.Add(1)
	return c, nil
}

// inspect finds the camera at a URL without starting the clock of its faults.
func (s *Server) inspect(cameraURL string) (*camera, error) {
	u, err := url.Parse(cameraURL)
	if err != nil {
		return nil, fmt.Errorf("camera URL: %w", errors.Unwrap(err)) // the outer error quotes any password
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if c := s.cameras[u.Query().Encode()]; c != nil {
		return c, nil
	}
	return s.newCamera(u.Query(), time.Now().Add(forever))
}

// FrameAt is the number of the last frame that the camera at a URL has captured by a given time.
func (s *Server) FrameAt(cameraURL string, at time.Time) (uint32, error) {
	c, err := s.inspect(cameraURL)
	if err != nil {
		return 0, err
	}
	return uint32(c.timeline.frameAt(at)), nil
}

// CaptureTime is when the camera at a URL captures a frame, whether or not anyone receives it.
func (s *Server) CaptureTime(cameraURL string, number uint32) (time.Time, error) {
	c, err := s.inspect(cameraURL)
	if err != nil {
		return time.Time{}, err
	}
	return c.timeline.captured(int64(number)), nil
}

// Ledger tells what the camera at a URL has done so far.
func (s *Server) Ledger(cameraURL string) (Ledger, error) {
	c, err := s.inspect(cameraURL)
	if err != nil {
		return Ledger{}, err
	}
	return c.ledger.snapshot(), nil
}
