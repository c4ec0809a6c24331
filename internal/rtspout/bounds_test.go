package rtspout_test

import (
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/bluenviron/gortsplib/v4/pkg/base"
	"github.com/bluenviron/gortsplib/v4/pkg/conn"
	"github.com/bluenviron/gortsplib/v4/pkg/description"
	"github.com/bluenviron/gortsplib/v4/pkg/format"
	"github.com/bluenviron/gortsplib/v4/pkg/headers"
	"github.com/pion/rtp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reel/internal/reeltest"
)

func TestALaterTimeDoesNotGetTheLastGOP(t *testing.T) {
	t.Parallel()
	r := serve(t, reeltest.Folder(t))
	require.NoError(t, card.RecordAndCrash(t.Context(), r.st, r.st.Name("gate"), 0, 100))
	link := func(body string, times ...any) string {
		_, query := r.Link(t, r.st.Scope, "gate", fmt.Sprintf(body, times...))
		return r.url("", "/gate?"+query)
	}
	for _, url := range []string{
		r.url(r.Token, "/gate?begin="+card.Time(9000).String()),
		link(`{"begin": %q}`, card.Time(9000)),
		link(`{"begin": %q, "end": %q}`, card.Time(110), card.Time(9000)),
	} {
		_, err := connect(t, url)
		assert.ErrorContains(t, err, "404", url)
	}
	for _, url := range []string{
		r.url(r.Token, "/gate?begin="+card.Time(110).String()), link(`{"begin": %q}`, card.Time(80)),
		r.url(r.Token, "/gate?begin="+strings.Replace(card.Time(80).String(), "Z", "+00:00", 1)),
	} {
		_, err := connect(t, url)
		assert.NoError(t, err, url)
	}
}

func TestARangeInTwoUnitsGoesByTheClock(t *testing.T) {
	t.Parallel()
	r := serve(t, reeltest.Folder(t))
	require.NoError(t, card.Record(t.Context(), r.st, r.st.Name("gate"), [2]int{0, 6000}))
	for range 4 { // the parser picks a unit at random
		client, err := connect(t, r.url(r.Token, "/gate"), func(request *base.Request) {
			if request.Method == base.Play {
				request.Header["Range"][0] += ";npt=0-"
			}
		})
		require.NoError(t, err)
		_, err = client.Play(&headers.Range{Value: &headers.RangeUTC{Start: card.Time(600).UTC()}})
		require.NoError(t, err)
	}
}

func TestAConnectionServesOneRecording(t *testing.T) {
	t.Parallel()
	r := serve(t, reeltest.Folder(t))
	require.NoError(t, card.Record(t.Context(), r.st, r.st.Name("gate"), [2]int{0, 60}))
	client, err := connect(t, r.url(r.Token, "?stream=gate"))
	require.NoError(t, err)
	other, err := base.ParseURL(r.url(r.Token, "?stream=dock"))
	require.NoError(t, err)
	_, _, err = client.Describe(other)
	require.ErrorContains(t, err, "403")
}

func TestAConnectionThatNeverPlaysIsClosed(t *testing.T) {
	t.Parallel()
	r := serve(t, reeltest.Folder(t))
	require.NoError(t, card.Record(t.Context(), r.st, r.st.Name("gate"), [2]int{0, 18000}))
	playing, err := connect(t, r.url(r.Token, "/gate"+between(0, 18000)))
	require.NoError(t, err)
	var packets atomic.Int64
	playing.OnPacketRTPAny(func(*description.Media, format.Format, *rtp.Packet) { packets.Add(1) })
	_, err = playing.Play(nil)
	require.NoError(t, err)

	idle, err := connect(t, r.url(r.Token, "/gate"))
	require.NoError(t, err)
	closed := make(chan error, 1)
	go func() { closed <- idle.Wait() }()
	select {
	case err := <-closed:
		require.Error(t, err)
	case <-time.After(30*time.Second + reeltest.Patience):
		require.Fail(t, "the idle connection is still open")
	}
	before := packets.Load()
	reeltest.Eventually(t, "more video on the older connection", func() bool { return packets.Load() > before+30 })
}

func TestAConnectionThatStaysAfterTeardownIsClosed(t *testing.T) {
	t.Parallel()
	r := serve(t, reeltest.Folder(t))
	require.NoError(t, card.Record(t.Context(), r.st, r.st.Name("gate"), [2]int{0, 60}))
	socket, err := net.Dial("tcp", r.host)
	require.NoError(t, err)
	defer socket.Close()
	require.NoError(t, socket.SetDeadline(time.Now().Add(reeltest.Patience)))
	client, session := conn.NewConn(socket), base.HeaderValue(nil)
	for n, method := range []base.Method{base.Describe, base.Setup, base.Play, base.Teardown} {
		url, err := base.ParseURL(r.url("", "/gate"))
		require.NoError(t, err)
		header := base.Header{"CSeq": {fmt.Sprint(n)}, "Authorization": {"Basic " + base64.StdEncoding.EncodeToString([]byte("any:"+r.Token))}, "Session": session}
		if method == base.Setup {
			url.Path, header["Transport"] = url.Path+"/trackID=0", base.HeaderValue{"RTP/AVP/TCP;unicast;interleaved=0-1"}
		}
		require.NoError(t, client.WriteRequest(&base.Request{Method: method, URL: url, Header: header}))
		reply, err := client.ReadResponse() // the camera is away, so no video comes between
		require.NoError(t, err)
		require.Equal(t, base.StatusOK, reply.StatusCode, method)
		if method == base.Setup {
			id, _, _ := strings.Cut(reply.Header["Session"][0], ";")
			session = base.HeaderValue{id}
		}
	}
	_, err = client.Read()
	require.ErrorIs(t, err, io.EOF)
}
