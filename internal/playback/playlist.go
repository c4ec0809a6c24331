package playback

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/klauspost/compress/gzhttp"

	"reel/hls"
	"reel/internal/respond"
)

func (r request) historyPlaylist() error {
	begin, beginErr := r.time("begin")
	end, endErr := r.time("end")
	if err := errors.Join(beginErr, endErr); err != nil {
		return err
	}
	within := r.pass.Within
	if begin = max(begin, within.Begin); within.End != 0 && (end == 0 || end > within.End) {
		end = within.End
	}
	return r.playlist(hls.Request{Begin: begin, End: end})
}

func (r request) livePlaylist() error {
	if r.pass.Within.End != 0 {
		return fmt.Errorf("%w: the link is for a range that has an end", respond.ErrForbidden)
	}
	return r.playlist(hls.Request{Live: true})
}

func (r request) playlist(selection hls.Request) error {
	selection.Query = r.pass.Query
	playlist, err := hls.Playlist(r.Request.Context(), r.reader, selection)
	if err != nil {
		return err
	}
	r.Header("Cache-Control", "no-cache")
	r.Header("Content-Type", hls.ContentType)
	gzhttp.GzipHandler(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, err = w.Write(playlist)
	})).ServeHTTP(r.Writer, r.Request)
	return err
}
