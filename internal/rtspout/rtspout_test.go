package rtspout_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bluenviron/gortsplib/v4"
	"github.com/bluenviron/gortsplib/v4/pkg/base"
	"github.com/bluenviron/gortsplib/v4/pkg/description"
	"github.com/bluenviron/gortsplib/v4/pkg/format"
	"github.com/bluenviron/gortsplib/v4/pkg/headers"
	"github.com/pion/rtp"
	"github.com/stretchr/testify/require"

	"reel/index"
	"reel/internal/reeltest"
	"reel/video/fmp4"
)

var card = reeltest.Footage{Epoch: 1e18}

type rig struct {
	*reeltest.Appliance
	st   reeltest.Store
	host string
}

func serve(t *testing.T, st reeltest.Store) rig {
	a := reeltest.Serve(t, st)
	return rig{a, st, a.Await(t, `rtsp://(\S+?)/`)[1]}
}

// url has the token as a password, unless that is empty.
func (r rig) url(token, path string) string {
	if token != "" {
		token = "any:" + token + "@"
	}
	return "rtsp://" + token + r.host + "/" + r.st.Scope + path
}

func between(first, end int) string {
	return "?begin=" + card.Time(first).String() + "&end=" + card.Time(end).String()
}

func overTCP(t *testing.T, url string) []string {
	return reeltest.Pictures(t, "-rtsp_transport", "tcp", url)
}

func TestHistoryIsThePicturesThatWereRecorded(t *testing.T) {
	t.Parallel()
	reeltest.OnBothStores(t, func(t *testing.T, st reeltest.Store) {
		r, footage := serve(t, st), card
		footage.BFrames, footage.FrameBytes = true, 20_000
		require.NoError(t, footage.Record(t.Context(), st, st.Name("gate"), [2]int{0, 90}, [2]int{9000, 9120}))
		wanted := reeltest.Pictures(t, "-headers", "Authorization: Bearer "+r.Token+"\r\n", r.URL+"/scopes/"+st.Scope+"/streams/gate/export.mp4"+between(70, 9060))
		require.Len(t, wanted, 90)
		began := time.Now()
		require.Equal(t, wanted, overTCP(t, r.url(r.Token, "/gate"+between(70, 9060))))
		require.Greater(t, time.Since(began), 2900*time.Millisecond, "history goes at its own pace")
	})
}

func TestH265AndEachKindOfSound(t *testing.T) {
	t.Parallel()
	r := serve(t, reeltest.Folder(t))
	t.Run("H.265", func(t *testing.T) {
		t.Parallel()
		clip := reeltest.Clip(t, "-f lavfi -i testsrc2=s=160x90:d=2 -c:v libx265 -preset ultrafast -x265-params log-level=none:pools=1")
		reeltest.Output(t, r.Command(t, "import", "--start", card.Epoch.String(), clip, r.st.Name("hevc").String()))
		require.Equal(t, reeltest.Pictures(t, clip), overTCP(t, r.url(r.Token, "/hevc"+between(0, 60))))
	})
	for codec, audio := range map[string]*fmp4.Audio{
		"aac":  {Codec: fmp4.AAC, SampleRate: 48000, Channels: 2, Config: []byte{0x11, 0x90}},
		"opus": {Codec: fmp4.Opus, SampleRate: 48000, Channels: 1},
		"flac": {Codec: fmp4.FLAC, SampleRate: 8000, Channels: 1},
	} {
		t.Run(codec, func(t *testing.T) {
			t.Parallel()
			footage := card
			footage.Audio = audio
			require.NoError(t, footage.Record(t.Context(), r.st, r.st.Name(codec), [2]int{0, 60}))
			sound := reeltest.Output(t, reeltest.FFmpeg(t, append([]string{"-rtsp_transport", "tcp", "-i", r.url(r.Token, "/"+codec+between(0, 60))},
				strings.Fields("-map 0:a -ac 1 -ar 8000 -f u8 -")...)...))
			require.InDelta(t, 16000, len(sound), 800)
		})
	}
}

func TestLiveGoesOnAcrossAnOutage(t *testing.T) {
	t.Parallel()
	r := serve(t, reeltest.Folder(t))
	for _, player := range []string{"ffmpeg", "GStreamer"} { // Debian's VLC has no RTSP client for cameras
		t.Run(player, func(t *testing.T) {
			t.Parallel()
			footage := reeltest.Footage{Epoch: index.Now().Add(-20 * time.Second)}
			camera := footage.Feed(t, r.st, r.st.Name(player), [2]int{0, 9000})
			screen := reeltest.Play(t, player, r.url(r.Token, "?stream="+player))
			screen.AwaitFrame(t, 0)
			shown := screen.AwaitFrame(t, camera.Outage(2*time.Second)+30)
			require.True(t, slices.IsSorted(shown) && shown[0] >= 540, "%v", shown)
		})
	}
}

// connect goes as far as SETUP. Each request first passes through alter, if that is given.
func connect(t *testing.T, url string, alter ...func(*base.Request)) (*gortsplib.Client, error) {
	parsed, err := base.ParseURL(url)
	require.NoError(t, err)
	client := &gortsplib.Client{Scheme: parsed.Scheme, Host: parsed.Host, Transport: new(gortsplib.TransportTCP), ReadTimeout: reeltest.Patience}
	if len(alter) > 0 {
		client.OnRequest = alter[0]
	}
	require.NoError(t, client.Start2())
	t.Cleanup(client.Close)
	session, _, err := client.Describe(parsed)
	if err == nil {
		err = client.SetupAll(session.BaseURL, session.Medias)
	}
	return client, err
}

func TestAccessAndBadRequests(t *testing.T) {
	t.Parallel()
	r := serve(t, reeltest.Folder(t))
	require.NoError(t, card.Record(t.Context(), r.st, r.st.Name("gate"), [2]int{0, 600}))
	_, link := r.Link(t, r.st.Scope, "gate", fmt.Sprintf(`{"begin": %q, "end": %q}`, card.Time(60), card.Time(90)))
	for url, status := range map[string]string{
		r.url("", "/gate"): "401", r.url("wrong", "/gate"): "401", r.url("", "/missing"): "401", r.url(r.NewToken(t, "other", "viewer"), "/gate"): "403",
		r.url("", "/other?"+link): "403", r.url("", "/gate"+between(300, 400)+"&"+link): "403",
		r.url(r.Token, "/missing"): "404", r.url(r.Token, ""): "404", r.url(r.Token, "/gate"+between(900, 999)): "404",
		r.url(r.Token, "/gate?begin=noon"): "400", r.url(r.Token, "/gate"+between(60, 30)): "400",
	} {
		_, err := connect(t, url)
		require.ErrorContains(t, err, status, url)
	}
	require.Len(t, overTCP(t, r.url("", "/gate?"+link)), 30, "a link gives its range and no more")
}

func TestPlayFromAClockTimeUntilTheTokenIsRevoked(t *testing.T) {
	t.Parallel()
	r := serve(t, reeltest.Folder(t))
	require.NoError(t, card.Record(t.Context(), r.st, r.st.Name("gate"), [2]int{0, 6000}))
	var made struct{ Token string }
	r.JSON(t, http.MethodPost, "/api/v1/tokens", `{"name": "nvr", "roles": {"*": "viewer"}}`, &made)
	client, err := connect(t, r.url(made.Token, "/gate"))
	require.NoError(t, err)
	recorded := make(chan time.Time, 1)
	client.OnPacketRTPAny(func(media *description.Media, _ format.Format, packet *rtp.Packet) {
		if at, known := client.PacketNTP(media, packet); known && len(recorded) == 0 {
			recorded <- at
		}
	})
	_, err = client.Play(&headers.Range{Value: &headers.RangeUTC{Start: card.Time(600).UTC()}})
	require.NoError(t, err)
	require.WithinDuration(t, card.Time(600).UTC(), <-recorded, 100*time.Millisecond, "sender reports give the time of recording")
	r.JSON(t, http.MethodDelete, "/api/v1/tokens/nvr", "", nil)
	r.Await(t, "an RTSP viewer was dropped.*not signed in")
	require.Error(t, client.Wait())
}
