package webhook

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"time"
)

const (
	queueLength              = 2000
	firstPause, longestPause = time.Second, time.Minute
	// An event that could not be delivered for this long is dropped.
	longestWait = time.Hour
)

var client = &http.Client{
	Timeout:       10 * time.Second,
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// Sender posts events to one URL, in order. The URL may hold a password, so only its host is logged.
type Sender struct {
	// Host is the part of the URL that may be shown.
	Host   string
	url    string
	logger *slog.Logger
	queue  chan Event
}

// NewSender checks the URL. What is given to Send waits until Run.
func NewSender(target string, logger *slog.Logger) (*Sender, error) {
	parsed, err := url.Parse(target)
	if err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return nil, errors.New("a webhook must be a URL that starts with http:// or https://")
	}
	return &Sender{Host: parsed.Host, url: target, logger: logger.With("webhook", parsed.Host), queue: make(chan Event, queueLength)}, nil
}

// Send never waits.
func (s *Sender) Send(event Event) {
	select {
	case s.queue <- event:
	default:
		s.logger.Error("too many webhooks are waiting, so one is dropped", "text", event.Text)
	}
}

// Run delivers until ctx ends.
func (s *Sender) Run(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case event := <-s.queue:
			s.Deliver(ctx, event, event.Text, event.Time.Add(longestWait))
		}
	}
}

// Deliver posts a value as JSON, and tries again until that succeeds, is refused for good, or ctx ends.
// It also gives up at a time, unless that is zero. The text is for the log. Only the end of ctx leaves it unsettled.
func (s *Sender) Deliver(ctx context.Context, value any, text string, giveUp time.Time) (settled bool) {
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		final, err := s.post(ctx, value)
		switch {
		case err == nil || ctx.Err() != nil:
			return err == nil
		case final || !giveUp.IsZero() && time.Now().After(giveUp):
			s.logger.Error("a webhook is dropped", "text", text, "error", err)
			return true
		case pause == firstPause:
			s.logger.Warn("a webhook failed, and will be tried again", "error", err)
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}

// post says whether an error is one that another try would not cure.
func (s *Sender) post(ctx context.Context, value any) (final bool, err error) {
	body, err := json.Marshal(value)
	if err != nil {
		return true, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.url, bytes.NewReader(body))
	if err != nil {
		return true, errors.Unwrap(err)
	}
	request.Header.Set("Content-Type", "application/json")
	reply, err := client.Do(request)
	if err != nil {
		return false, errors.Unwrap(err) // the outer error repeats the URL
	}
	defer reply.Body.Close()
	if code := reply.StatusCode; code >= http.StatusMultipleChoices {
		return code < http.StatusInternalServerError && code != http.StatusTooManyRequests, fmt.Errorf("it answered %d", code)
	}
	return false, nil
}
