package watch

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"github.com/gin-gonic/gin"
	"golang.org/x/sync/errgroup"

	"reel/index"
	"reel/internal/respond"
	"reel/store"
	"reel/video"
)

const (
	maxFeeds       = 32
	maxCommandSize = 4 << 10
	heartbeat      = 2 * time.Second
	// A viewer that takes nothing for this long is dropped.
	writeTimeout = 30 * time.Second
)

// command is a text message from the player: open, credit or close.
type command struct {
	Type string `json:"type"`
	Feed int    `json:"feed"`

	Scope  string `json:"scope"`
	Stream string `json:"stream"`
	// At is absent for live video.
	At       index.Time `json:"at,omitempty"`
	Sound    bool       `json:"sound"`
	KeysOnly bool       `json:"keysOnly"`

	// Until is the media time, in seconds, up to which the feed may send.
	Until float64 `json:"until"`
}

// notice is the line of JSON at the start of each binary message to the player. MP4 may follow it.
type notice struct {
	// Type is clock, init, media, ready, idle or error.
	Type string `json:"type"`
	Feed int    `json:"feed,omitempty"`
	// Kind is video or audio.
	Kind     string    `json:"kind,omitempty"`
	Track    *Track    `json:"track,omitempty"`
	Pictures []picture `json:"pictures,omitempty"`
	// Now is the server's clock, in Unix milliseconds.
	Now    int64  `json:"now,omitempty"`
	Status int    `json:"status,omitempty"`
	Error  string `json:"error,omitempty"`
}

// picture ties a media time, in seconds, to a wall-clock time in Unix milliseconds.
type picture struct {
	Media    float64 `json:"media"`
	Duration float64 `json:"duration"`
	Time     int64   `json:"time"`
	Key      bool    `json:"key,omitempty"`
}

// socket is one player's connection, which carries the feeds of all its tiles.
type socket struct {
	service *Service
	conn    *websocket.Conn
	// feeds belongs to the goroutine that reads commands.
	feeds map[int]*feed
	tasks errgroup.Group

	asking  sync.Mutex
	request *gin.Context

	sending sync.Mutex
	message []byte
}

// frames refuses pages of other origins, whose requests may carry the viewer's cookie.
func (s *Service) frames(c *gin.Context) error {
	conn, err := websocket.Accept(c.Writer, c.Request, nil)
	if err != nil {
		return nil //nolint:nilerr // Accept has replied
	}
	conn.SetReadLimit(maxCommandSize)
	ctx, cancel := context.WithCancel(c.Request.Context())
	k := &socket{service: s, request: c, conn: conn, feeds: map[int]*feed{}}
	// Closed feeds count until they have stopped, so opening faster than that has to wait.
	k.tasks.SetLimit(2 * maxFeeds)
	k.tasks.Go(func() error { return k.tellTime(ctx) })
	k.obey(ctx)
	cancel()
	// The player has gone or is at fault, so there is nobody to tell of an error.
	_ = conn.CloseNow()
	_ = k.tasks.Wait()
	return nil
}

func (k *socket) obey(ctx context.Context) {
	for {
		var order command
		if wsjson.Read(ctx, k.conn, &order) != nil {
			return
		}
		current := k.feeds[order.Feed]
		switch {
		case order.Type == "open" && current == nil:
			if err := k.open(ctx, order); err != nil && k.sendError(order.Feed, err) != nil {
				return
			}
		case order.Type == "credit" && current != nil:
			current.allow(order.Until)
		case order.Type == "close" && current != nil:
			current.stop()
			delete(k.feeds, order.Feed)
		}
	}
}

func (k *socket) open(ctx context.Context, order command) error {
	if len(k.feeds) >= maxFeeds {
		return fmt.Errorf("%w request: a connection carries at most %d feeds", store.ErrInvalid, maxFeeds)
	}
	name := store.Name{Scope: order.Scope, Stream: order.Stream}
	if err := name.Validate(); err != nil {
		return err
	}
	allowed, err := k.allowed(name)
	if err != nil {
		return err
	}
	if order.At == 0 && allowed.End != index.MaxTime {
		return fmt.Errorf("%w: the link is for a range that has an end", respond.ErrForbidden)
	}
	ctx, stop := context.WithCancel(ctx)
	checked := time.Now()
	f := newFeed(order, allowed, stop, func(n notice, media []byte) error {
		// A feed can outlast the viewer's right to it.
		if time.Since(checked) > heartbeat {
			if _, err := k.allowed(name); err != nil {
				return err
			}
			checked = time.Now()
		}
		n.Feed = order.Feed
		return k.send(n, media)
	})
	k.feeds[order.Feed] = f
	k.tasks.Go(func() error {
		err := k.service.Readers.Use(ctx, name, func(reader *video.Reader) error { return f.run(ctx, reader) })
		if err != nil && ctx.Err() == nil {
			return k.sendError(order.Feed, err)
		}
		return nil
	})
	return nil
}

func (k *socket) allowed(name store.Name) (video.Interval, error) {
	k.asking.Lock()
	defer k.asking.Unlock()
	return k.service.allowed(k.request, name)
}

// tellTime lets the player judge the age of a picture, and notice a dead connection.
func (k *socket) tellTime(ctx context.Context) error {
	for {
		if err := k.send(notice{Type: "clock", Now: time.Now().UnixMilli()}, nil); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(heartbeat):
		}
	}
}

func (k *socket) sendError(feed int, err error) error {
	return k.send(notice{Type: "error", Feed: feed, Status: respond.Status(err), Error: err.Error()}, nil)
}

// send takes no feed's context: a write that is cancelled closes the connection.
func (k *socket) send(n notice, media []byte) error {
	line, err := json.Marshal(n)
	if err != nil {
		return err
	}
	k.sending.Lock()
	defer k.sending.Unlock()
	ctx, cancel := context.WithTimeout(context.Background(), writeTimeout)
	defer cancel()
	k.message = append(append(append(k.message[:0], line...), '\n'), media...)
	return k.conn.Write(ctx, websocket.MessageBinary, k.message)
}
