package pipeline

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"time"

	"reel/internal/wait"
)

// Probe asks a command's /ishealthy, on loopback.
type Probe struct {
	// Port is where the command listens. If it is zero, the command is told a free one.
	Port                          int
	InitialDelay, Period, Timeout time.Duration
	// Failures in a row end the command.
	Failures int
}

var probeClient = &http.Client{
	Transport:     &http.Transport{DisableKeepAlives: true},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// prepare chooses the address, and the variables that tell it to the command.
func (p *Probe) prepare() (address string, env []string, err error) {
	if p == nil {
		return "", nil, nil
	}
	port := p.Port
	if port == 0 {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return "", nil, err
		}
		port = listener.Addr().(*net.TCPAddr).Port
		listener.Close()
	}
	address = "127.0.0.1:" + strconv.Itoa(port)
	return address, []string{"HEALTH_CHECK_ENABLED=true", "HEALTH_CHECK_LISTEN=" + address, "HEALTH_CHECK_PORT=" + strconv.Itoa(port)}, nil
}

// watch calls healthy whenever the command seems so. It returns nil when ctx ends, or else the reason to restart.
func (p *Probe) watch(ctx context.Context, address string, healthy func()) error {
	if p == nil {
		if wait.For(ctx, settleTime) {
			healthy()
		}
		<-ctx.Done()
		return nil
	}
	started, failures := time.Now(), 0
	for pause := min(p.Period, settleTime); wait.For(ctx, pause); {
		switch err := p.ask(ctx, address); {
		case err == nil:
			failures, pause = 0, p.Period
			healthy()
		case ctx.Err() == nil && time.Since(started) >= p.InitialDelay:
			if failures, pause = failures+1, p.Period; failures >= p.Failures {
				return fmt.Errorf("the liveness probe failed %d times: %w", failures, err)
			}
		}
	}
	return nil
}

func (p *Probe) ask(ctx context.Context, address string) error {
	ctx, cancel := context.WithTimeout(ctx, p.Timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+address+"/ishealthy", nil)
	if err != nil {
		return err
	}
	reply, err := probeClient.Do(request)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	if reply.StatusCode >= http.StatusBadRequest {
		body, _ := io.ReadAll(io.LimitReader(reply.Body, 200))
		return fmt.Errorf("%s: %q", reply.Status, body)
	}
	return nil
}
