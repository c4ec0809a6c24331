package simulator

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"
)

// Config sets up a Server. A zero field takes its default. The tags are for kong.
type Config struct {
	Listen   string `help:"Address to listen on." default:"127.0.0.1:8554" env:"CAMERA_LISTEN"`
	Port     int    `help:"Port to listen on, instead of the one in --listen." env:"CAMERA_PORT"`
	Path     string `help:"Path of the camera's URL." default:"/cam/realmonitor" env:"CAMERA_PATH"`
	User     string `help:"User name that clients must give." default:"user" env:"CAMERA_USER"`
	Password string `help:"Password that clients must give. Without one the camera is open." env:"CAMERA_PASSWORD"`

	TLSCertFile string `name:"tls-cert-file" help:"PEM certificate: serve rtsps://." env:"TLS_CERT_FILE" placeholder:"FILE"`
	TLSKeyFile  string `name:"tls-key-file" help:"PEM key of the certificate." env:"TLS_KEY_FILE" placeholder:"FILE"`

	File string `help:"MP4 clip (H.264 or H.265) to loop instead of the test card." env:"CAMERA_FILE" placeholder:"CLIP"`

	Width                     int     `help:"Default picture width." default:"320" env:"CAMERA_WIDTH"`
	Height                    int     `help:"Default picture height." default:"180" env:"CAMERA_HEIGHT"`
	FPS                       float64 `name:"fps" help:"Default frame rate; a fraction is dropped." default:"30" env:"CAMERA_FPS"`
	KeyFrameIntervalMax       int     `help:"Default number of frames from one key frame to the next." default:"30" env:"CAMERA_KEY_FRAME_INTERVAL_MAX"`
	TargetRateKilobytesPerSec float64 `help:"Default rate that the test card is padded to." default:"25" env:"CAMERA_TARGET_RATE_KILOBYTES_PER_SEC"`
	ShowClock                 *bool   `help:"Show the time on the test card by default." default:"true" negatable:"" env:"CAMERA_SHOW_CLOCK"`

	SharePipeline        *bool  `help:"Clients of one URL see one camera. Otherwise each starts at frame 0." default:"true" negatable:"" env:"SHARE_PIPELINE"`
	VideoEncoderPipeline string `help:"Accepted and ignored: the simulator runs no encoder." hidden:"" env:"VIDEO_ENCODER_PIPELINE"`

	Seed uint64 `help:"Seed of the cameras' phases, RTP bases and faults." env:"CAMERA_SEED"`

	// Epoch is when the cameras were switched on; by default a minute before Start. Give a restarted
	// server the same one, and its frame numbers carry on.
	Epoch time.Time `kong:"-"`
	// LedgerFrames is how many of each camera's latest frames its Ledger lists.
	LedgerFrames int `kong:"-"`
}

func (c Config) withDefaults() Config {
	c.Listen = cmp.Or(c.Listen, "127.0.0.1:8554")
	c.Path = "/" + strings.Trim(cmp.Or(c.Path, "/cam/realmonitor"), "/")
	c.User = cmp.Or(c.User, "user")
	c.Width, c.Height, c.FPS = cmp.Or(c.Width, 320), cmp.Or(c.Height, 180), cmp.Or(c.FPS, 30)
	c.KeyFrameIntervalMax = cmp.Or(c.KeyFrameIntervalMax, 30)
	c.TargetRateKilobytesPerSec = cmp.Or(c.TargetRateKilobytesPerSec, 25)
	c.ShowClock, c.SharePipeline = cmp.Or(c.ShowClock, new(true)), cmp.Or(c.SharePipeline, new(true))
	if c.Epoch.IsZero() {
		c.Epoch = time.Now().Add(-time.Minute)
	}
	return c
}

func (c Config) address() (string, error) {
	host, port, err := net.SplitHostPort(c.Listen)
	if err != nil {
		return "", fmt.Errorf("listen address: %w", err)
	}
	if c.Port != 0 {
		port = strconv.Itoa(c.Port)
	}
	return net.JoinHostPort(host, port), nil
}

// tlsConfig is nil for plain RTSP.
func (c Config) tlsConfig() (*tls.Config, error) {
	switch {
	case c.TLSCertFile == "" && c.TLSKeyFile == "":
		return nil, nil
	case c.TLSCertFile == "" || c.TLSKeyFile == "":
		return nil, errors.New("TLS needs both a certificate file and a key file")
	}
	certificate, err := tls.LoadX509KeyPair(c.TLSCertFile, c.TLSKeyFile)
	if err != nil {
		return nil, fmt.Errorf("TLS certificate: %w", err)
	}
	return &tls.Config{Certificates: []tls.Certificate{certificate}}, nil
}
