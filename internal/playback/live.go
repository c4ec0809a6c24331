package playback

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"reel/hls"
	"reel/internal/catalog"
	"reel/internal/respond"
	"reel/store"
	"reel/video"
)

// A recording's tail is followed for one to two of these after its last viewer. It
// exceeds the time between a plain HLS player's reloads.
const liveIdleTime = 12 * time.Second

// lives has a hls.Live for each recording that is being watched.
type lives struct {
	mutex     sync.RWMutex
	running   map[store.Name]runningLive
	closed    bool
	following sync.WaitGroup
}

type runningLive struct {
	*hls.Live
	stop context.CancelFunc
}

func (l *lives) find(name store.Name) *hls.Live {
	l.mutex.RLock()
	defer l.mutex.RUnlock()
	return l.running[name].Live
}

func (l *lives) start(readers *catalog.Readers, name store.Name) (*hls.Live, error) {
	if live := l.find(name); live != nil {
		return live, nil
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.closed {
		return nil, context.Canceled
	}
	if l.running == nil {
		l.running = map[store.Name]runningLive{}
	}
	if running, found := l.running[name]; found {
		return running.Live, nil
	}
	live := hls.NewLive()
	ctx, stop := context.WithCancel(context.Background())
	l.running[name] = runningLive{live, stop}
	l.following.Go(func() {
		defer stop()
		err := readers.Use(ctx, name, func(reader *video.Reader) error { return live.Follow(ctx, reader, liveIdleTime) })
		l.mutex.Lock()
		delete(l.running, name)
		l.mutex.Unlock()
		live.End(err)
	})
	return live, nil
}

func (l *lives) close() {
	l.mutex.Lock()
	l.closed = true
	for _, running := range l.running {
		running.stop()
	}
	l.mutex.Unlock()
	l.following.Wait()
}

// edge waits for a position, unless that is nil.
func (r request) edge(wanted *hls.Position) (edge *hls.Edge, err error) {
	if r.pass.Within.End != 0 {
		return nil, fmt.Errorf("%w: the link is for a range that has an end", respond.ErrForbidden)
	}
	for err = hls.ErrEnded; errors.Is(err, hls.ErrEnded); {
		var live *hls.Live
		switch live, err = r.service.lives.start(r.service.Readers, r.name); {
		case err != nil:
		case wanted == nil:
			edge, err = live.Edge(r.Request.Context())
		default:
			edge, err = live.Await(r.Request.Context(), *wanted)
		}
	}
	if err == nil && edge.Start() < r.pass.Within.Begin {
		err = fmt.Errorf("%w: the live window starts before the link's range does; use m3u8", respond.ErrForbidden)
	}
	return edge, err
}

// watchedEdge is nil unless others are watching live, and the caller may too.
func (r request) watchedEdge() *hls.Edge {
	if live := r.service.lives.find(r.name); live != nil && r.pass.Within.End == 0 {
		if edge := live.Latest(); edge != nil && edge.Start() >= r.pass.Within.Begin {
			return edge
		}
	}
	return nil
}

func parsePosition(sequenceText, partText string) (*hls.Position, error) {
	sequence, err := parseNumber("media sequence number", sequenceText, 62)
	part := int64(-1)
	if err == nil && partText != "" {
		part, err = parseNumber("part number", partText, 20)
	}
	return &hls.Position{Sequence: sequence, Part: int(part)}, err
}

func (r request) livePlaylist() (err error) {
	var wanted *hls.Position
	if sequence, part := r.Query("_HLS_msn"), r.Query("_HLS_part"); sequence+part != "" {
		if wanted, err = parsePosition(sequence, part); err != nil {
			return err
		}
	}
	edge, err := r.edge(wanted)
	if err != nil {
		return err
	}
	gzipped := strings.Contains(r.GetHeader("Accept-Encoding"), "gzip")
	text, err := edge.Text(r.pass.Query, gzipped)
	if err != nil {
		return err
	}
	if r.Header("Cache-Control", "no-cache"); gzipped {
		r.Header("Content-Encoding", "gzip")
	}
	return r.send(hls.ContentType, text)
}

// part waits for one that a playlist has only hinted at.
func (r request) part() error {
	sequence, number, _ := strings.Cut(r.fileStem(), "-")
	wanted, err := parsePosition(sequence, number)
	if err != nil {
		return err
	}
	edge, err := r.edge(wanted)
	if err != nil {
		return err
	}
	begin, end, err := edge.Part(*wanted)
	if err != nil {
		return err
	}
	return r.sendShared(edge, begin, end)
}

func (r request) sendShared(edge *hls.Edge, begin, end int64) error {
	media, err := edge.Media(r.Request.Context(), begin, end)
	if err != nil {
		return err
	}
	return r.send(mp4Type, media)
}
