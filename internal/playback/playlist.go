package playback

import (
	"net/http"

	"github.com/klauspost/compress/gzhttp"

	"reel/hls"
)

func (r request) historyPlaylist() error {
	within, err := r.interval()
	if err != nil {
		return err
	}
	playlist, err := hls.Playlist(r.Request.Context(), r.reader, hls.Request{Begin: within.Begin, End: within.End, Query: r.pass.Query})
	if err != nil {
		return err
	}
	r.Header("Cache-Control", "no-cache")
	r.Header("Content-Type", hls.ContentType)
	gzhttp.GzipHandler(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, err = w.Write(playlist)
	})).ServeHTTP(newBulkWriter(r.Writer), r.Request)
	return err
}
