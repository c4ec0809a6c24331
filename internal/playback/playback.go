// Package playback serves recordings over HTTP.
package playback

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/gin-gonic/gin"

	"reel/index"
	"reel/internal/catalog"
	"reel/internal/quicktcp"
	"reel/internal/respond"
	"reel/store"
	"reel/video"
)

// Guard decides who may watch what.
type Guard interface {
	// MayList reports whether the caller may learn of a scope and its streams.
	MayList(c *gin.Context, scope string) bool
	// Watch admits the caller to a recording, or fails with respond.ErrForbidden.
	Watch(c *gin.Context, name store.Name) (Pass, error)
}

// Pass is a caller's leave to watch one recording.
type Pass struct {
	// Within bounds the times, and so the offsets, that may be asked for. A zero end is open.
	Within video.Interval
	// Query, already escaped, carries the leave over into a playlist's URIs.
	Query string
}

// Service answers the playback routes.
type Service struct {
	Readers *catalog.Readers
	Guard   Guard
	// OnExport, unless nil, is told of each export. No download ends before it has returned.
	OnExport func(c *gin.Context, name store.Name, covers video.Interval)

	lives   lives
	exports exports
}

// request is one call for one recording.
type request struct {
	*gin.Context
	service *Service
	name    store.Name
	pass    Pass
	// reader is nil for the live routes, which share one.
	reader *video.Reader
}

// Register adds the routes to a router that has already authenticated the caller.
func (s *Service) Register(router gin.IRouter) {
	router.GET("/scopes", respond.Handle(s.scopes))
	router.GET("/scopes/:scope/streams", respond.Handle(s.streams))
	router.GET("/static/gap-5s.mp4", respond.Handle(serveStaticBlue))
	stream := router.Group("/scopes/:scope/streams/:stream")
	for path, handler := range map[string]func(request) error{
		"/m3u8":           reading(request.historyPlaylist),
		"/live.m3u8":      request.livePlaylist,
		"/part/:file":     request.part,
		"/media":          reading(request.payloads),
		"/media/:file":    request.segment,
		"/init/:file":     reading(request.init),
		"/gap/:file":      reading(request.blueMedia),
		"/gap-init/:file": reading(request.blueInit),
	} {
		stream.GET(path, s.watching(handler))
	}
	stream.Match([]string{http.MethodGet, http.MethodHead}, "/export.mp4", s.watching(request.export))
}

func (s *Service) watching(handler func(request) error) gin.HandlerFunc {
	return respond.Handle(func(c *gin.Context) error {
		name := store.Name{Scope: c.Param("scope"), Stream: c.Param("stream")}
		pass, err := s.Guard.Watch(c, name)
		if err != nil {
			return err
		}
		return handler(request{Context: c, service: s, name: name, pass: pass})
	})
}

// reading lends a handler the recording's reader.
func reading(handler func(request) error) func(request) error {
	return func(r request) error {
		return r.service.Readers.Use(r.Request.Context(), r.name, func(reader *video.Reader) error {
			r.reader = reader
			return handler(r)
		})
	}
}

// Close ends the work that outlasts requests.
func (s *Service) Close() { s.lives.close() }

// send replies with a length, which spares clients and the server the chunked coding.
func (r request) send(contentType string, content []byte) error {
	header := r.Writer.Header()
	header["Content-Type"], header["Content-Length"] = []string{contentType}, []string{strconv.Itoa(len(content))}
	quicktcp.Expect(r.Request.Context(), len(content))
	_, err := newBulkWriter(r.Writer).Write(content)
	return err
}

// interval reads the optional begin and end, and narrows them to the pass.
func (r request) interval() (video.Interval, error) {
	query := r.Request.URL.Query()
	begin, beginErr := QueryTime(query, "begin")
	end, endErr := QueryTime(query, "end")
	within := r.pass.Within
	if err := errors.Join(beginErr, endErr); err != nil {
		return within, err
	}
	if within.End != 0 && begin >= within.End || end != 0 && end <= within.Begin {
		return within, fmt.Errorf("%w: those times lie outside the link's range", respond.ErrForbidden)
	}
	if within.End != 0 && (end == 0 || end > within.End) {
		end = within.End
	}
	return video.Interval{Begin: max(begin, within.Begin), End: end}, nil
}

// QueryTime reads a parameter, and is zero only if that is absent. An unescaped + in an offset arrives as a space.
func QueryTime(query url.Values, name string) (index.Time, error) {
	text := query.Get(name)
	if text == "" {
		return 0, nil
	}
	t, err := index.ParseTime(strings.Replace(text, " ", "+", 1))
	if err != nil {
		return 0, fmt.Errorf("%w %s: %w", store.ErrInvalid, name, err)
	}
	return max(t, 1), nil
}
