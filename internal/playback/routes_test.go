package playback_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"reel/internal/reeltest"
	"reel/video"
	"reel/video/fmp4"
)

func TestRoutes(t *testing.T) {
	t.Parallel()
	reeltest.OnBothStores(t, func(t *testing.T, st reeltest.Store) {
		r := serve(t, st)
		r.record("gate", card, [2]int{0, 180}, [2]int{210, 300}, [2]int{900, 1020})
		for name, test := range map[string]func(rig){
			"listings": listings, "playlist": playlistOfRuns, "ranges": ranges, "payloads": payloads, "bad requests": badRequests,
			"crash": crash, "long GOP": longGOP, "sealed": sealed,
		} {
			t.Run(name, func(t *testing.T) { test(r.in(t)) })
		}
	})
}

func listings(r rig) {
	scopes := reeltest.Send(r.t, http.MethodGet, r.URL+"/scopes", "")
	require.Contains(r.t, scopes.Body, fmt.Sprintf(`{"scopeName":%q}`, r.st.Scope))
	require.Equal(r.t, "*", scopes.Header.Get("Access-Control-Allow-Origin"))
	streams := reeltest.Send(r.t, http.MethodGet, strings.TrimSuffix(r.url(""), "/"), "").Body
	require.Contains(r.t, streams, fmt.Sprintf(`{"scopeName":%q,"streamName":"gate"}`, r.st.Scope))
	require.NotContains(r.t, streams, "index")
	require.Equal(r.t, []int{reeltest.Blue}, reeltest.Numbers(r.t, r.URL+"/static/gap-5s.mp4"))
	require.Equal(r.t, http.StatusOK, reeltest.Send(r.t, http.MethodGet, r.URL+"/player?scope=a&stream=b", "").Status)
}

func playlistOfRuns(r rig) {
	reply := r.get("gate/m3u8?" + between(0, 2000))
	require.Equal(r.t, "application/x-mpegURL", reply.Header.Get("Content-Type"))
	require.Contains(r.t, reply.Body, "#EXT-X-PROGRAM-DATE-TIME:2024-01-01T00:00:00.000000000Z\n#EXTINF:2.000,\nmedia/0-")
	require.Equal(r.t, 4, strings.Count(reply.Body, "#EXT-X-MAP:"))
	list := r.playlist("gate/m3u8?" + between(0, 2000))
	var shape []string
	for _, s := range list.Segments {
		kind, _, _ := strings.Cut(s.URI, "/")
		shape = append(shape, fmt.Sprint(map[bool]string{true: "| "}[s.Discontinuity], kind, " ", s.Duration))
	}
	require.Equal(r.t, []string{"media 2s", "media 2s", "media 2s", "| media 2s", "media 1s", "| gap 5s", "| media 2s", "media 2s"}, shape,
		"a short stop is only marked, and an outage is blue")
	require.Equal(r.t, 5, list.TargetDuration)
	require.True(r.t, list.Endlist)
	require.False(r.t, r.playlist("gate/m3u8").Endlist)
	require.Equal(r.t, "gzip", r.get("gate/live.m3u8", "Accept-Encoding", "gzip").Header.Get("Content-Encoding"))
	require.Equal(r.t, slices.Concat(reeltest.Counting([2]int{0, 180}, [2]int{210, 300}), []int{reeltest.Blue}, reeltest.Counting([2]int{900, 1020})),
		reeltest.Numbers(r.t, r.url("gate/m3u8?"+between(0, 2000))))
}

func ranges(r rig) {
	all := uris(r.playlist("gate/m3u8"))
	require.Equal(r.t, all[1:3], uris(r.playlist("gate/m3u8?"+between(119, 121))), "it starts with the GOP that shows begin")
	require.Equal(r.t, all[1:2], uris(r.playlist("gate/m3u8?begin=2024-01-01T01:00:02+01:00&end=2024-01-01T01:00:04%2B01:00")))
	afterGap := r.playlist("gate/m3u8?" + between(500, 950))
	require.Equal(r.t, all[6:7], uris(afterGap))
	require.Equal(r.t, []int{6, 3}, []int{afterGap.MediaSequence, *afterGap.DiscontinuitySequence})
}

func payloads(r rig) {
	view := r.view("gate")
	var joined []byte
	frames := view.Reader().Frames(0, view.Data.Tail)
	defer frames.Close()
	for frame, err := frames.Next(r.t.Context()); err == nil; frame, err = frames.Next(r.t.Context()) {
		joined = append(joined, frame.Payload...)
	}
	reply := r.get(fmt.Sprint("gate/media?begin=0&end=", view.Data.Tail))
	require.Equal(r.t, "video/mp4", reply.Header.Get("Content-Type"))
	require.True(r.t, string(joined) == reply.Body)
}

func badRequests(r rig) {
	ctx := r.t.Context()
	require.NoError(r.t, video.Create(ctx, r.st, r.st.Name("empty")))
	r.record("cut", card, [2]int{0, 180})
	view := r.view("cut")
	key, err := view.Seek(ctx, card.Time(60))
	require.NoError(r.t, err)
	require.NoError(r.t, view.Truncate(ctx, key))
	writer, err := video.OpenWriter(ctx, r.st, r.st.Name("opaque"), video.WriterOptions{})
	require.NoError(r.t, err)
	require.NoError(r.t, writer.Write(ctx, video.Buffer{Time: card.Epoch, Duration: time.Second, Key: true, Payload: []byte("not video")}))
	require.NoError(r.t, writer.Close(ctx))

	tail := view.Data.Tail
	cases := map[string]string{
		"gate/m3u8?begin=yesterday":                            "400 RFC 3339",
		"gate/media?begin=0":                                   "400 whole number",
		"gate/media?begin=-1&end=5":                            "400 whole number",
		"gate/media/x.mp4":                                     "400 whole number",
		"gate/init/9.mp4":                                      "404 no video",
		"gate/gap/0.mp4":                                       "404 no video",
		"gate/gap-init/7.mp4":                                  "404 no video",
		"gate/part/0-99.mp4":                                   "404 not at the live edge",
		"gate/live.m3u8?_HLS_part=1":                           "400 whole number",
		"gate/live.m3u8?_HLS_msn=99":                           "400 live edge is only at",
		"gate/export.mp4?format=avi":                           "400 use mp4 or fmp4",
		"gate/export.mp4?from=7":                               "400 not the start of a frame",
		"gate/m3u8?" + between(0, 6e6):                         "400 at most 48 hours",
		"bad_name/m3u8":                                        "400 ASCII",
		fmt.Sprint("cut/media?begin=0&end=", tail):             "410 truncated",
		fmt.Sprintf("cut/media/%d-%d.mp4", tail, key.Offset):   "400 must lie between",
		fmt.Sprintf("cut/media/%d-%d.mp4", key.Offset+1, tail): "400 not the start of a frame",
		fmt.Sprintf("cut/media/%d-%d.mp4", key.Offset, tail-1): "400 not the start of a frame",
		fmt.Sprintf("cut/media/%d-%d.mp4", key.Offset, tail+1): "416 past the end",
	}
	for _, route := range []string{"m3u8?", "export.mp4?", "export.mp4?format=fmp4&", "live.m3u8?"} {
		cases["missing/"+route], cases["empty/"+route], cases["opaque/"+route] = "404 not found", "404 no video has been recorded yet", "422 unsupported format"
		if route != "live.m3u8?" {
			cases["gate/"+route+between(60, 30)] = "400 is not before"
			cases["gate/"+route+between(400, 500)] = "404 no video at that time"
			cases["gate/"+route+between(5000, 6000)] = "404 no video at that time"
			cases["cut/"+route+between(0, 30)] = "404 the recording covers 2024-01-01T00:00:02"
		}
	}
	for path, wanted := range cases {
		reply := r.get(path)
		require.Equal(r.t, wanted[:3], fmt.Sprint(reply.Status), "%s: %.200s", path, reply.Body)
		require.Contains(r.t, reply.Body, wanted[4:], path)
	}
}

func crash(r rig) {
	require.NoError(r.t, card.RecordAndCrash(r.t.Context(), r.st, r.st.Name("crashed"), 0, 100))
	all := reeltest.Counting([2]int{0, 100})
	require.Equal(r.t, all, reeltest.Numbers(r.t, r.url("crashed/m3u8?"+between(0, 200))))
	require.Equal(r.t, all, reeltest.Numbers(r.t, r.url("crashed/export.mp4")))
	before := uris(r.playlist("crashed/live.m3u8"))
	r.record("crashed", card, [2]int{120, 180})
	require.Equal(r.t, before, uris(r.playlist("crashed/m3u8"))[:2])
}

func longGOP(r rig) {
	slow := card
	slow.FPS, slow.GOP = 2, 60
	r.record("still", slow, [2]int{0, 120})
	list := r.playlist("still/m3u8?begin=" + slow.Time(110).String())
	require.Equal(r.t, slow.Time(60).UTC(), list.Segments[0].DateTime.UTC(), "a playlist starts at a key frame")
	require.Equal(r.t, 5, list.TargetDuration)
	require.NotContains(r.t, r.body("still/m3u8"), "DISCONTINUITY")
	require.Equal(r.t, reeltest.Counting([2]int{0, 120}), reeltest.Numbers(r.t, r.url("still/m3u8?end="+slow.Time(120).String())))
}

func sealed(r rig) {
	r.record("done", card, [2]int{0, 60})
	require.NoError(r.t, video.Seal(r.t.Context(), r.st, r.st.Name("done")))
	require.True(r.t, r.playlist("done/m3u8").Endlist)
	require.True(r.t, r.playlist("done/live.m3u8").Endlist)
}

var sounds = map[string]*fmp4.Audio{
	"aac":  {Codec: fmp4.AAC, SampleRate: 48000, Channels: 2, Config: []byte{0x11, 0x90}},
	"opus": {Codec: fmp4.Opus, SampleRate: 48000, Channels: 1},
	"flac": {Codec: fmp4.FLAC, SampleRate: 8000, Channels: 1},
}

func TestAnOutageIsFiveSecondsOfBlueWithTheStreamsTracks(t *testing.T) {
	t.Parallel()
	r := serve(t, reeltest.Folder(t))
	for codec, audio := range sounds {
		footage := card
		footage.Audio = audio
		r.record(codec, footage, [2]int{0, 60}, [2]int{9000, 9060})
		blue := r.save(r.body(codec+"/gap-init/1.mp4") + r.body(codec+"/gap/1.mp4"))
		require.Equal(t, []int{reeltest.Blue}, reeltest.Numbers(t, blue))
		require.Len(t, reeltest.Pictures(t, blue), 50)
		require.InDelta(t, 5, secondsOfSound(t, blue), 0.05, codec)
		url := r.url(codec + "/m3u8?" + between(0, 9060))
		require.Equal(t, slices.Concat(reeltest.Counting([2]int{0, 60}), []int{reeltest.Blue}, reeltest.Counting([2]int{9000, 9060})), reeltest.Numbers(t, url))
		require.InDelta(t, 9, secondsOfSound(t, url), 0.15, codec)
	}
}

func secondsOfSound(t *testing.T, input string) float64 {
	p := reeltest.Run(t, reeltest.FFmpeg(t, "-i", input, "-map", "0:a", "-ac", "1", "-ar", "8000", "-f", "u8", "-"))
	require.Empty(t, p.Stderr())
	return float64(len(p.Stdout())) / 8000
}

func TestALinkOpensOnlyItsRange(t *testing.T) {
	t.Parallel()
	st := reeltest.Folder(t)
	r := rig{reeltest.Serve(t, st), t, st}
	r.record("gate", card, [2]int{0, 600})
	url, link := r.Link(t, st.Scope, "gate", fmt.Sprintf(`{"begin": %q, "end": %q}`, card.Time(60), card.Time(180)))
	_, open := r.Link(t, st.Scope, "gate", "")
	inside := reeltest.Counting([2]int{60, 180})
	require.Equal(t, inside, reeltest.Numbers(t, url))
	require.Equal(t, inside, reeltest.Numbers(t, r.url("gate/export.mp4?"+between(0, 600)+"&"+link)))

	live := r.playlist("gate/live.m3u8?" + open)
	last := live.Segments[len(live.Segments)-1]
	for _, uri := range []string{last.URI, last.Parts[0].URI, "live.m3u8?" + open, "export.mp4?" + between(300, 400) + "&" + open} {
		require.Equal(t, http.StatusOK, r.get("gate/"+uri).Status, uri)
		require.Equal(t, http.StatusForbidden, r.get("gate/"+strings.Replace(uri, open, link, 1)).Status, uri)
		require.Equal(t, http.StatusUnauthorized, r.get("gate/"+strings.Replace(uri, open, "", 1)).Status, uri)
	}
	require.Contains(t, r.Do(t, http.MethodGet, "/api/v1/audit", "").Body, `"exported"`)
}
