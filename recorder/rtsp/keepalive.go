package rtsp

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bluenviron/gortsplib/v4/pkg/base"
)

// Cameras that state no timeout may still stop 15 s after the last request.
const defaultKeepAliveInterval = 4 * time.Second

// keepAlive sends four requests per timeout, and moves on from a method that is
// refused or unanswered, so that all get their turn before the camera gives up.
type keepAlive struct {
	methods  []base.Method
	current  int
	interval time.Duration
	due      time.Time
	sent     int
}

func (k *keepAlive) offer(public string) {
	k.methods, k.interval = []base.Method{base.Options, base.GetParameter, base.SetParameter}, defaultKeepAliveInterval
	if strings.Contains(public, string(base.GetParameter)) {
		slices.Reverse(k.methods[:2])
	}
}

func (k *keepAlive) setTimeout(seconds string) {
	const longestInterval = 10 * time.Second
	if timeout, err := strconv.ParseUint(seconds, 10, 24); err == nil && timeout > 0 {
		k.interval = min(time.Duration(timeout)*time.Second/4, longestInterval)
	}
}

func (k *keepAlive) start(now time.Time) { k.due = now.Add(k.interval) }

// SkipKeepAliveMethods starts further down the list of methods, for a camera that
// accepts one and drops the session all the same.
func (s *Session) SkipKeepAliveMethods(count int) { s.keepAlive.current = count }

// KeepAlivesSent counts this session's keep-alive requests.
func (s *Session) KeepAlivesSent() int { return s.keepAlive.sent }

func (s *Session) keepAliveIfDue(now time.Time) error {
	k := &s.keepAlive
	if now.Before(k.due) {
		return nil
	}
	if k.sent > 0 && (s.reply == nil || s.reply.status/100 != 2 && !s.acceptChallenge(s.reply)) {
		k.current++
	}
	s.reply, k.due = nil, now.Add(k.interval)
	k.sent++
	for _, r := range s.receivers {
		if err := r.report(s); err != nil {
			return err
		}
	}
	return s.send(k.methods[k.current%len(k.methods)], s.aggregate, nil)
}
