package rtspout_test

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/bluenviron/gortsplib/v4/pkg/base"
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
