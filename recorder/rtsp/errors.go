package rtsp

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"syscall"

	"github.com/bluenviron/gortsplib/v4/pkg/base"
)

var (
	// ErrUnauthorized means that trying again soon would only get the account locked.
	ErrUnauthorized = errors.New("the camera refused the login")
	// ErrRefused is any other no from a camera that is up.
	ErrRefused = errors.New("the camera cannot be recorded")
)

func statusError(method base.Method, status int, hasCredentials bool) error {
	code := base.StatusCode(status)
	reply := fmt.Sprintf("%d %s", status, base.StatusMessages[code])
	switch {
	case code == base.StatusUnauthorized && hasCredentials:
		return fmt.Errorf("%w: wrong user name or password (%s)", ErrUnauthorized, reply)
	case code == base.StatusUnauthorized:
		return fmt.Errorf("%w: it needs a user name and password (%s)", ErrUnauthorized, reply)
	case code == base.StatusForbidden:
		return fmt.Errorf("%w: this user may not watch the stream (%s)", ErrUnauthorized, reply)
	case code == base.StatusNotFound:
		return fmt.Errorf("%w: it has no stream at that path (%s)", ErrRefused, reply)
	case code == base.StatusNotEnoughBandwidth || code == base.StatusServiceUnavailable:
		return fmt.Errorf("%w: it has no room for another client (%s)", ErrRefused, reply)
	case code == base.StatusUnsupportedTransport:
		return fmt.Errorf("%w: it does not offer that transport; try the other of TCP and UDP (%s)", ErrRefused, reply)
	}
	return fmt.Errorf("%w: it answered %s with %s", ErrRefused, method, reply)
}

// explain words a network error for an operator. It leaves out the local port,
// so that one cause always reads the same.
func explain(address string, err error) error {
	var (
		lookup      *net.DNSError
		certificate *tls.CertificateVerificationError
		system      syscall.Errno
	)
	switch {
	case errors.As(err, &lookup):
		return fmt.Errorf("cannot reach the camera at %s: %s", address, lookup.Err)
	case errors.As(err, &certificate):
		return fmt.Errorf("the certificate of the camera at %s is not trusted: %w", address, certificate.Err)
	case os.IsTimeout(err):
		return fmt.Errorf("the camera at %s did not answer in time", address)
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE):
		return fmt.Errorf("the camera at %s closed the connection", address)
	case errors.As(err, &system):
		return fmt.Errorf("cannot reach the camera at %s: %w", address, system)
	}
	return fmt.Errorf("camera at %s: %w", address, err)
}
