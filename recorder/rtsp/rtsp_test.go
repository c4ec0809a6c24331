package rtsp

import (
	"bufio"
	"fmt"
	"net"
	"net/textproto"
	"net/url"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestParseTarget(t *testing.T) {
	for text, want := range map[string][3]string{
		"rtsp://cam/a?b=1":                    {"rtsp://cam/a?b=1", "", ""},
		"RTSPS://u:p%40ss@[::1]:322/a":        {"rtsps://[::1]:322/a", "u", "p@ss"},
		"rtsp://u:p@ss#w%rd^/1@10.0.0.9/a":    {"rtsp://10.0.0.9/a", "u", "p@ss#w%rd^/1"},
		"rtsp://admin:123/abc@cam:554/a":      {"rtsp://cam:554/a", "admin", "123/abc"},
		"rtsp://u:p@cam.example/main@1":       {"rtsp://cam.example/main@1", "u", "p"},
		"rtsp://10.0.0.9/user=u&password=s3c": {"rtsp://10.0.0.9/user=u&password=xxxxx", "", ""},
	} {
		target, err := ParseTarget(" " + text + "\r\n")
		require.NoError(t, err, text)
		require.Equal(t, want, [3]string{target.String(), target.User, target.Password})
	}
	for _, bad := range []string{"http://u:s3cret@cam/", "rtsp://u:s3cret@/a", "rtsp://u:s3cret", "rtsp://u:s3cret@cam/a?b c", "rtsp://cam/s3cret\r\nX: y"} {
		_, err := ParseTarget(bad)
		require.Error(t, err, bad)
		require.NotContains(t, err.Error(), "s3cret")
	}
}

func TestControlURLsStayOnTheConfiguredHost(t *testing.T) {
	base, err := url.Parse("rtsp://cam:554/live?channel=1")
	require.NoError(t, err)
	for control, want := range map[string]string{
		"*":                           "rtsp://cam:554/live?channel=1",
		"trackID=0":                   "rtsp://cam:554/live?channel=1/trackID=0",
		"?ctype=video":                "rtsp://cam:554/live?channel=1&ctype=video",
		"/live/1":                     "rtsp://cam:554/live/1",
		"RTSP://u:p@127.0.0.2:1/x?y=": "rtsp://cam:554/x?y=",
	} {
		require.Equal(t, want, resolve(base, control).String())
	}
}

func TestRedirectToAnotherHostIsRefused(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	go func() {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		defer conn.Close()
		for requests := textproto.NewReader(bufio.NewReader(conn)); ; {
			if line, err := requests.ReadLine(); err != nil {
				return
			} else if line == "" {
				fmt.Fprint(conn, "RTSP/1.0 302\nLocation: rtsp://127.0.0.2:1/\n\n")
			}
		}
	}()
	target, err := ParseTarget("rtsp://u:p@" + listener.Addr().String() + "/")
	require.NoError(t, err)
	_, err = Dial(t.Context(), target)
	require.ErrorContains(t, err, "redirects to rtsp://127.0.0.2:1")
}

func FuzzMessage(f *testing.F) {
	f.Add([]byte("RTSP/1.0 401\r\nWWW-Authenticate: Digest realm=\"a\", nonce=\"b\", qop=\"auth\"\r\nContent-Length: 2\r\n\r\nhi$"))
	f.Add([]byte("OPTIONS * RTSP/1.0\nCSeq: 1\n\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if len(data) == 0 {
			return
		}
		msg, size := parseMessage(data)
		if size <= 0 {
			return
		}
		again, sizeAgain := parseMessage(data[:size])
		require.Equal(t, size, sizeAgain)
		require.Equal(t, msg, again)
		if l := (login{user: "u"}); l.accept(msg.header.Values("WWW-Authenticate")) {
			answer, _ := l.authorization("PLAY", "rtsp://cam/")
			require.NotContains(t, answer, "\n")
		}
	})
}

func FuzzSDP(f *testing.F) {
	f.Add("v=0\r\na=control:*\r\nm=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\na=fmtp:96 a=b;c\r\na=control:x\r\nm=audio 0 RTP/AVP 0 8\n")
	f.Fuzz(func(t *testing.T, text string) {
		base := &url.URL{Scheme: "rtsp", Host: "cam", Path: "/live"}
		_, tracks := parseSDP(text)
		require.LessOrEqual(t, len(tracks), maxTracks)
		for _, track := range tracks {
			resolved := resolve(base, track.control)
			require.Equal(t, "cam", resolved.Host)
			require.NotRegexp(t, `[\r\n]`, resolved.String())
		}
	})
}

func FuzzTarget(f *testing.F) {
	f.Add("rtsp://u:p@ss@cam.example:554/a?b")
	f.Fuzz(func(t *testing.T, text string) {
		if target, err := ParseTarget(text); err == nil {
			require.Nil(t, target.URL.User)
			require.NotRegexp(t, `[\r\n ]`, target.URL.String())
		}
	})
}
