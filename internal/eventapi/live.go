package eventapi

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"github.com/gin-gonic/gin"

	"reel/deepstream/search"
	"reel/internal/respond"
)

const (
	// admitInterval is how soon a revoked caller is cut off.
	admitInterval = time.Second
	// A comment this often keeps proxies from closing a quiet feed.
	quietLimit   = 15 * time.Second
	writeTimeout = time.Minute
)

// live sends server-sent events. A slow client holds back only its own reading of the streams.
func (s *Service) live(c *gin.Context) error {
	query, err := s.admit(c)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(c.Request.Context())
	defer cancel()
	scope := c.Param("scope")
	tails, err := s.Library.Tails(ctx, scope, query)
	if err != nil {
		return err
	}
	found, ended := make(chan search.Detection, 256), make(chan error, 1)
	go func() {
		ended <- s.Library.Follow(ctx, scope, query, tails, func(arrival search.Arrival) error {
			for _, detection := range arrival.Detections {
				select {
				case found <- detection:
				case <-ctx.Done():
				}
			}
			return ctx.Err()
		})
	}()

	c.Header("Content-Type", "text/event-stream")
	c.Header("X-Accel-Buffering", "no")
	var sent time.Time
	send := func(format string, value any) {
		sent = time.Now()
		_ = http.NewResponseController(c.Writer).SetWriteDeadline(sent.Add(writeTimeout)) // both protocols support it
		text, _ := json.Marshal(value)                                                    // strings and finite numbers
		if _, err := fmt.Fprintf(c.Writer, format, text); err != nil {
			cancel()
		}
		if len(found) == 0 {
			c.Writer.Flush()
		}
	}
	send(": %s\n\n", "ready")
	for ticks := time.Tick(admitInterval); err == nil; {
		select {
		case detection := <-found:
			send("data: %s\n\n", detection)
		case err = <-ended:
		case <-ticks:
			if _, err = s.admit(c); time.Since(sent) > quietLimit {
				send(": %s\n\n", "quiet")
			}
		}
	}
	if ctx.Err() == nil {
		send("event: problem\ndata: %s\n\n", respond.Problem{Error: err.Error()})
	}
	return nil
}
