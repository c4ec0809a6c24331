package rtspout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/bluenviron/gortsplib/v4"
	"github.com/bluenviron/gortsplib/v4/pkg/base"
	"github.com/bluenviron/gortsplib/v4/pkg/description"
	"github.com/bluenviron/gortsplib/v4/pkg/headers"

	"reel/index"
	"reel/internal/access"
	"reel/internal/playback"
	"reel/internal/respond"
	"reel/store"
	"reel/video"
	"reel/video/export"
	"reel/video/fmp4"
)

// A begin of "now" is ahead of the newest frame, by up to this much.
const presentSlack = 2 * time.Second

// viewer is one connection that has been admitted to one recording.
type viewer struct {
	server *Server
	// target is the path and query that it asked for.
	target string
	name   store.Name
	caller *access.Caller
	// times has no begin for live video.
	times video.Interval
	// notBefore is the begin of a link's range.
	notBefore index.Time

	init    *fmp4.Init
	tracks  []*track
	stream  *gortsplib.ServerStream
	session *gortsplib.ServerSession
	stop    context.CancelFunc
}

// admit reads /SCOPE/STREAM or /SCOPE?stream=STREAM, with optional begin, end and link.
func (s *Server) admit(conn *gortsplib.ServerConn, request *base.Request, path, rawQuery string) (*viewer, error) {
	query, _ := url.ParseQuery(rawQuery) // what does not parse counts as absent
	caller, err := s.identify(conn.NetConn().RemoteAddr().String(), request, query)
	if err != nil {
		return nil, err
	}
	scope, stream, _ := strings.Cut(strings.Trim(path, "/"), "/")
	v := &viewer{server: s, target: path + "?" + rawQuery, caller: caller, name: store.Name{Scope: scope, Stream: cmp.Or(stream, query.Get("stream"))}}
	begin, beginErr := playback.QueryTime(query, "begin")
	end, endErr := playback.QueryTime(query, "end")
	if err := errors.Join(beginErr, endErr); err != nil {
		return nil, err
	}
	if err := v.selectTimes(video.Interval{Begin: begin, End: end}); err != nil {
		return nil, err
	}
	if v.name.Validate() != nil {
		return nil, respond.Because(store.ErrNotFound, "the path must be /SCOPE/STREAM")
	}
	return v, nil
}

func (s *Server) identify(address string, request *base.Request, query url.Values) (*access.Caller, error) {
	if link := query.Get(access.LinkParameter); link != "" {
		return s.Access.Link(address, link)
	}
	asHTTP := http.Request{Header: http.Header{"Authorization": request.Header["Authorization"]}}
	if name, secret, given := asHTTP.BasicAuth(); given {
		return s.Access.Credentials(s.ctx, address, name, secret)
	}
	return s.Access.Anonymous(address), nil
}

// selectTimes narrows the wanted times to those that the caller may watch.
func (v *viewer) selectTimes(wanted video.Interval) error {
	allowed, err := v.caller.Watch(v.name)
	if err != nil {
		return err
	}
	if allowed.End != 0 && wanted.Begin >= allowed.End || wanted.End != 0 && wanted.End <= allowed.Begin || allowed.Begin > index.Now() {
		return fmt.Errorf("%w: those times lie outside the link's range", respond.ErrForbidden)
	}
	if v.times, v.notBefore = wanted, allowed.Begin; allowed.End != 0 {
		v.times.End = min(cmp.Or(wanted.End, allowed.End), allowed.End)
	}
	if v.times != (video.Interval{}) {
		v.times.Begin = max(wanted.Begin, allowed.Begin, 1)
	}
	return nil
}

func (v *viewer) seek(ctx context.Context, to *headers.RangeUTC) error {
	wanted := video.Interval{Begin: max(index.FromUTC(to.Start), 1)}
	if to.End != nil {
		wanted.End = max(index.FromUTC(*to.End), 1)
	}
	if err := v.selectTimes(wanted); err != nil {
		return err
	}
	return v.server.Readers.Use(ctx, v.name, func(reader *video.Reader) error {
		_, _, err := v.findRange(ctx, reader)
		return err
	})
}

// findRange starts at a key frame. If live video is wanted but the camera is away,
// it also returns where new frames will come: what it sent last is not live.
func (v *viewer) findRange(ctx context.Context, reader *video.Reader) (within export.Range, resumeAt int64, err error) {
	view, err := reader.View(ctx)
	if err != nil {
		return within, 0, err
	}
	if v.times.End != 0 && v.times.End <= max(v.times.Begin, view.Last.Time) {
		within, err = export.FindRange(ctx, view, v.times.Begin, v.times.End)
		return within, 0, err
	}
	if v.times.Begin != 0 {
		if earliest := max(v.times.Begin.Add(-presentSlack), v.notBefore); earliest > view.Last.Time {
			if _, err := view.SeekStored(ctx, earliest); err != nil {
				return within, 0, err
			}
		}
		key, err := view.Seek(ctx, v.times.Begin)
		if err == nil && key.Time >= cmp.Or(v.times.End, index.MaxTime) {
			err = view.NoVideo()
		}
		return export.Range{Begin: key.Offset, End: video.Follow}, 0, err
	}
	key, found, err := index.Find(view.Before(ctx, view.End()), func(e index.Entry) bool { return e.Flags.Has(index.RandomAccess) })
	switch {
	case err != nil:
	case !found:
		err = view.NoVideo()
	case view.Data.Sealed:
		err = respond.Because(video.ErrNoVideo, "%s is sealed, so it has no live video; give begin", v.name)
	case view.BetweenRuns():
		resumeAt = view.Data.Tail
	case key.Time < v.notBefore:
		_, err = view.SeekStored(ctx, v.notBefore)
	}
	return export.Range{Begin: key.Offset, End: video.Follow}, resumeAt, err
}

// describe makes the stream, with the tracks of the key frame that playing would start at.
func (v *viewer) describe(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, describeTimeout)
	defer cancel()
	err := v.server.Readers.Use(ctx, v.name, func(reader *video.Reader) error {
		within, _, err := v.findRange(ctx, reader)
		if err == nil {
			v.init, err = reader.InitAt(ctx, index.Entry{Record: index.Record{Offset: within.Begin}})
		}
		return err
	})
	if err != nil {
		return err
	}
	if v.tracks, err = newTracks(v.init); err != nil {
		return store.StreamError(v.name, err)
	}
	session := &description.Session{Title: v.name.String()}
	for _, t := range v.tracks {
		session.Medias = append(session.Medias, t.media)
	}
	v.stream = &gortsplib.ServerStream{Server: v.server.rtsp, Desc: session}
	return v.stream.Initialize()
}
