package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"reel/deepstream/event"
	"reel/index"
	"reel/store"
	"reel/video"
	"reel/video/journal"
)

const (
	smallStreamSuffix = "-sub"
	// A stream is a topic if one of its first events is a detection event.
	sampledEvents  = 100
	sampleLifetime = time.Minute
)

// source is an event stream: one camera's own, or a topic that any sensors share.
type source struct {
	stream store.Name
	// camera is empty for a topic.
	camera string
	// small is the camera's small stream, if that is what was looked at.
	small string
}

// recordingOf names the video in whose pixels a camera's boxes are.
func (s source) recordingOf(camera string) store.Name {
	return store.Name{Scope: s.stream.Scope, Stream: cmp.Or(s.small, camera)}
}

// framed adds the size of a small stream's frame, as answers leave out only that of the camera's own.
func (s source) framed(d Detection, recorded func() (event.Size, error)) Detection {
	if s.small != "" && d.Frame == (event.Size{}) {
		d.Frame, _ = recorded() // it stays unknown
	}
	return d
}

// cameraOf takes a topic's sensor for the recording of its name, with or without the scope.
func (s source) cameraOf(sensor string) string {
	if s.camera != "" {
		return s.camera
	}
	return strings.TrimPrefix(sensor, s.stream.Scope+"/")
}

func (q *Query) wantsCamera(camera string) bool {
	return len(q.Cameras) == 0 || slices.Contains(q.Cameras, camera)
}

// sources lists the streams that may have what a query wants. It goes by names, as tags would cost a request each.
// If a stream that the query names is missing, the others come with the error.
func (l *Library) sources(ctx context.Context, scope string, q *Query) (found []source, err error) {
	streams, err := l.Store.Streams(ctx, scope, "")
	if err != nil {
		return nil, err
	}
	exists := func(name store.Name) bool {
		_, is := slices.BinarySearch(streams, name.Stream)
		return is
	}
	named := func(stream string) store.Name { return store.Name{Scope: scope, Stream: stream} }
	isRecording := func(stream string) bool { return exists(video.IndexName(named(stream))) }
	var missing error
	for _, stream := range q.Streams {
		if !exists(named(stream)) {
			missing = store.StreamError(named(stream), store.ErrNotFound)
		}
	}
	for _, stream := range streams {
		asked := slices.Contains(q.Streams, stream)
		if len(q.Streams) > 0 && !asked || isRecording(stream) {
			continue
		}
		if camera, isOwn := strings.CutSuffix(stream, journal.StreamSuffix); isOwn && isRecording(camera) {
			// What was seen in a camera's small stream stands for the main one too.
			own, main := source{stream: named(stream), camera: camera}, strings.TrimSuffix(camera, smallStreamSuffix)
			if isRecording(main) && !exists(journal.StreamOf(named(main))) && q.wantsCamera(main) {
				own.camera, own.small = main, camera
			}
			if q.wantsCamera(own.camera) {
				found = append(found, own)
			}
		} else if video.ValidateName(named(stream)) != nil { // an index
			continue
		} else if is, err := l.isTopic(ctx, named(stream)); err != nil {
			return nil, err
		} else if is || asked {
			found = append(found, source{stream: named(stream)})
		}
	}
	return found, missing
}

type sample struct {
	isTopic bool
	taken   time.Time
}

func (l *Library) isTopic(ctx context.Context, name store.Name) (is bool, err error) {
	if known, found := l.topics.Load(name); found && (known.(sample).isTopic || time.Since(known.(sample).taken) < sampleLifetime) {
		return known.(sample).isTopic, nil
	}
	reader, err := l.Store.OpenEventReader(ctx, name, store.EventReadOptions{})
	if err == nil {
		defer reader.Close()
	}
	for i := 0; i < sampledEvents && err == nil && !is; i++ {
		var message []byte
		if message, err = reader.Next(ctx); err == nil {
			_, malformed := event.Parse(message)
			is = malformed == nil
		}
	}
	switch {
	case ctx.Err() != nil || errors.Is(err, store.ErrUnavailable):
		return false, errors.Join(err, ctx.Err())
	case !errors.Is(err, io.EOF): // else it is too early to say
		l.topics.Store(name, sample{is, time.Now()})
	}
	return is, nil
}

// recordedSize gives the size of a camera's latest video, and looks it up once.
func (l *Library) recordedSize(ctx context.Context, recording store.Name) func() (event.Size, error) {
	return sync.OnceValues(func() (event.Size, error) {
		size, err := l.lookUpSize(ctx, recording)
		if err != nil && !errors.Is(err, store.ErrUnavailable) {
			err = fmt.Errorf("%w region: neither its events nor a recording say how large the frames of %.80q are, so give the region in pixels", store.ErrInvalid, recording.Stream)
		}
		return size, err
	})
}

func (l *Library) lookUpSize(ctx context.Context, name store.Name) (size event.Size, err error) {
	reader, err := video.OpenReader(ctx, l.Store, name)
	if err != nil {
		return size, err
	}
	defer reader.Close()
	view, err := reader.View(ctx)
	if err != nil {
		return size, err
	}
	key, found, err := index.Find(view.Before(ctx, view.End()), view.StoredKey)
	if err != nil || !found {
		return size, errors.Join(err, view.NoVideo())
	}
	init, err := reader.InitAt(ctx, key)
	if err != nil {
		return size, err
	}
	return event.Size{Width: init.Main().Width, Height: init.Main().Height}, nil
}

// Coverage says what an answer rests on.
type Coverage struct {
	// Sources counts the event streams that are the wanted cameras' own, or name one of them. If any camera will do, all count.
	Sources int `json:"sources"`
	// Malformed counts the events in the streams looked at that were skipped.
	Malformed int `json:"malformed"`
	// Indexing says that the answer is incomplete, as an index has yet to catch up.
	Indexing bool `json:"indexing"`
	// Problems has a line for each stream that has malformed events, or cannot be read to its end.
	Problems []string `json:"problems,omitempty"`
}

// Answer is Sightings, Counts or Detections.
type Answer interface{ Covers() *Coverage }

// Covers implements Answer.
func (c *Coverage) Covers() *Coverage { return c }

// eachSensor calls visit, one call at a time, for every sensor that a query wants.
func (l *Library) eachSensor(ctx context.Context, scope string, q *Query, visit func(*scanner) error) (coverage Coverage, err error) {
	sources, err := l.sources(ctx, scope, q)
	if err != nil {
		return coverage, err
	}
	var deadline time.Time
	if l.Patience > 0 {
		deadline = time.Now().Add(l.Patience)
	}
	var mutex sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(4)
	for _, source := range sources {
		group.Go(func() error {
			err := l.withIndex(ctx, source.stream, deadline, func(u *update) error {
				mutex.Lock()
				defer mutex.Unlock()
				sensors := slices.DeleteFunc(u.sensors(), func(sensor string) bool { return !q.wantsCamera(source.cameraOf(sensor)) })
				coverage.note(u, len(sensors) > 0 || source.camera != "" || len(q.Cameras) == 0)
				for _, sensor := range sensors {
					recorded := l.recordedSize(ctx, source.recordingOf(source.cameraOf(sensor)))
					if err := visit(newScanner(ctx, q, u, source, sensor, recorded)); err != nil {
						return err
					}
				}
				return nil
			})
			if errors.Is(err, store.ErrNotFound) { // deleted since the listing
				return nil
			}
			return err
		})
	}
	err = group.Wait()
	slices.Sort(coverage.Problems)
	return coverage, err
}

func (c *Coverage) note(u *update, isSource bool) {
	if isSource {
		c.Sources++
	}
	c.Malformed, c.Indexing = c.Malformed+u.Skipped, c.Indexing || !u.caughtUp
	if u.Skipped > 0 {
		c.Problems = append(c.Problems, fmt.Sprintf("stream %s: skipped %d of its events; the last: %s", u.name, u.Skipped, u.Problem))
	}
	if u.damage != nil {
		c.Problems = append(c.Problems, fmt.Sprintf("%s; later events cannot be read", u.damage))
	}
}
