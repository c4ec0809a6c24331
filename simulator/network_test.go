package simulator

import (
	"io"
	"net"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// onWire runs check on what a camera sends in its first ten seconds.
func onWire(t *testing.T, query string, check func(t *testing.T, got capture, ledger Ledger)) {
	t.Helper()
	t.Run(query, func(t *testing.T) {
		simulate(t, Config{}, func(t *testing.T, r rig) {
			got := r.watch(query, 10*second)
			check(t, got, r.ledger(query))
		})
	})
}

func TestDisconnect(t *testing.T) {
	simulate(t, Config{}, func(t *testing.T, r rig) {
		const query = "fault=disconnect&after=2s&for=3s&every=10s"
		first := r.dial(query).play()
		at, err := first.closed()
		assert.ErrorIs(t, err, io.EOF)
		assert.Equal(t, 2*second, at)

		time.Sleep(2900 * ms)
		assert.Zero(t, r.dial(query).do("OPTIONS", first.url).status())
		r.dial("camera=other").must("DESCRIBE", cameraURL("camera=other"))
		time.Sleep(100 * ms)
		again := r.dial(query).play()
		at, _ = again.closed()
		assert.Equal(t, 12*second, at)

		before, after := first.after(0).pictures(t, H264)[0], again.after(0).pictures(t, H264)[0]
		assert.Equal(t, 150, numberStep(before, after))
		assert.NotEqual(t, 150*3000, pictureStep(before, after), "new RTP bases")
		assert.Equal(t, 1, r.ledger(query).Refusals)

		assert.Zero(t, r.dial("").do("DESCRIBE", cameraURL("fault=disconnect&after=0s")).status(), "down from the start")
	})
}

func TestResetsOnRealSockets(t *testing.T) {
	server := listen(t, Config{})
	for query, want := range map[string]error{
		"fault=disconnect:close&after=0s&for=1h": io.EOF,
		"fault=disconnect:reset&after=0s&for=1h": syscall.ECONNRESET,
		"fault=conn-limit:reset&max=0":           syscall.ECONNRESET,
	} {
		socket, err := net.Dial("tcp", server.listener.Addr().String())
		require.NoError(t, err)
		c := newClient(t, socket, server.URL()+"?"+query, time.Now())
		c.post("SETUP", c.url, overTCP)
		_, err = c.closed()
		assert.ErrorIs(t, err, want, query)
		socket.Close()
	}
}

func TestStall(t *testing.T) {
	for variant, want := range map[string]struct{ others, junk, recovers bool }{
		"video": {true, false, true}, "silent": {false, false, true}, "no-pictures": {true, true, true}, "stuck": {true, false, false},
	} {
		simulate(t, Config{}, func(t *testing.T, r rig) {
			query := "audio=pcma&after=2s&for=15s&fault=stall:" + variant
			c := r.dial(query).play()
			assert.Len(t, c.after(2*second).pictures(t, H264), 60)
			assert.Equal(t, want.others, c.do("GET_PARAMETER", c.url).status() == 200, variant)
			got := c.after(20 * second)
			during := got.between(2*second, 17*second)
			assert.Equal(t, want.others, len(during.rtp(t, audioTrack)) > 0, variant)
			assert.Equal(t, want.others, len(during.reports(t, videoTrack)) > 0, variant)
			assert.Equal(t, want.junk, len(during.rtp(t, videoTrack)) > 0, variant)
			assert.Empty(t, where(during.rtp(t, videoTrack), func(p rtpPacket) bool { return p.Payload[0] != 6 }), variant)
			later := got.between(17*second, time.Hour).pictures(t, H264)
			assert.Equal(t, want.recovers, len(later) > 0 && later[0].key(), variant)
			assert.Len(t, r.watch(query, second).pictures(t, H264), 30, "a new session works")
		})
	}
}

func TestPacketLoss(t *testing.T) {
	for _, query := range []string{"fault=packet-loss", "fault=packet-loss:frame&percent=5", "fault=packet-loss:key,b-frames&after=3s&for=4s"} {
		onWire(t, query, func(t *testing.T, got capture, ledger Ledger) {
			assert.Greater(t, slices.Max(steps(got.rtp(t, videoTrack), sequenceStep)), 1)
			arrived := map[uint32]int{}
			for _, p := range where(got.pictures(t, H264), func(p picture) bool { return p.Number != 0 }) {
				arrived[p.Number] = totalSize(p.units)
			}
			intact := false
			for i, f := range ledger.Frames {
				// A lost marker joins a frame to the next in this test's simple reader.
				if i == 0 || ledger.Frames[i-1].Whole {
					assert.Equal(t, f.Whole, arrived[f.Number] == f.Size, "frame %d", f.Number)
				}
				intact = f.Whole && (intact || f.Key)
				assert.Equal(t, intact, f.Decodable)
			}
			broken := where(ledger.Frames, func(f SentFrame) bool { return !f.Whole })
			if strings.Contains(query, ":key") {
				assert.Len(t, broken, 4)
				assert.Len(t, where(broken, func(f SentFrame) bool { return f.Key }), 4)
			} else {
				assert.InDelta(t, 16, len(broken), 12)
			}
		})
	}
	onWire(t, "fault=packet-loss:reorder&percent=10", func(t *testing.T, got capture, ledger Ledger) {
		packets := got.rtp(t, videoTrack)
		assert.Negative(t, slices.Min(steps(packets, sequenceStep)))
		slices.SortFunc(packets, func(a, b rtpPacket) int { return sequenceStep(b, a) })
		assert.Equal(t, []int{1}, kinds(steps(packets, sequenceStep)))
		assert.Empty(t, where(ledger.Frames, func(f SentFrame) bool { return !f.Whole }))
	})
}

func TestUDPCarriesReorderedPackets(t *testing.T) {
	server := listen(t, Config{})
	sockets, err := listenPair(net.IPv4(127, 0, 0, 1))
	require.NoError(t, err)
	defer sockets[0].Close()
	defer sockets[1].Close()
	control, err := net.Dial("tcp", server.listener.Addr().String())
	require.NoError(t, err)
	defer control.Close()
	c := newClient(t, control, server.URL()+"?fault=packet-loss:reorder&percent=100", time.Now())
	port := func(i int) string { return firstMatch(`(\d+)$`, sockets[i].LocalAddr().String()) }
	c.must("SETUP", c.url, "Transport: RTP/AVP;multicast,RTP/AVP;unicast;client_port="+port(0)+"-"+port(1))
	c.must("PLAY", c.url)

	var got capture
	for _, channel := range []int{1, 0, 0, 0, 0, 0, 0, 0, 0} {
		data := make([]byte, 1500)
		require.NoError(t, sockets[channel].SetReadDeadline(time.Now().Add(time.Minute)))
		n, err := sockets[channel].Read(data)
		require.NoError(t, err)
		got = append(got, arrival{channel: channel, data: data[:n]})
	}
	assert.Len(t, got.reports(t, videoTrack), 1)
	assert.Negative(t, slices.Min(steps(got.rtp(t, videoTrack), sequenceStep)))
}

func TestBurst(t *testing.T) {
	for query, at := range map[string]time.Duration{"fault=burst&after=1s&for=7s": 8 * second, "fault=burst:start&for=7s": 0} {
		onWire(t, query, func(t *testing.T, got capture, _ Ledger) {
			pictures := got.pictures(t, H264)
			assert.Equal(t, []int{3000}, kinds(steps(pictures, pictureStep)))
			assert.InDelta(t, 225, len(where(pictures, func(p picture) bool { return p.at == at })), 15)
			assert.True(t, at > 0 || pictures[0].key())
		})
	}
}

func TestKeepalive(t *testing.T) {
	for _, c := range []struct {
		variant, method string
		status          int
		counts          bool
	}{
		{"strict", "GET_PARAMETER", 200, true}, {"strict", "OPTIONS", 200, true},
		{"reject", "GET_PARAMETER", 501, false}, {"reject", "OPTIONS", 200, true},
		{"silent", "OPTIONS", 0, true}, {"cseq", "SET_PARAMETER", 200, true},
		{"ignore", "GET_PARAMETER", 200, false}, {"ignore", "OPTIONS", 200, true},
		{"ignore-options", "OPTIONS", 200, false}, {"ignore-options", "GET_PARAMETER", 200, true},
	} {
		simulate(t, Config{}, func(t *testing.T, r rig) {
			query := "timeout=20s&fault=keepalive:" + c.variant
			client := r.dial(query).play()
			time.Sleep(5 * second)
			answer := client.do(c.method, client.url)
			assert.Equal(t, c.status, answer.status(), c)
			if c.status != 0 {
				assert.Contains(t, answer.header("Session"), ";timeout=20")
				assert.Equal(t, c.variant != "cseq", answer.header("CSeq") == "4", c)
			}
			at, _ := client.closed()
			assert.Equal(t, map[bool]time.Duration{true: 25 * second, false: 20 * second}[c.counts], at, c)
			ledger := r.ledger(query)
			assert.Equal(t, []int{1, 1, 0}, []int{ledger.KeepAlives, ledger.Timeouts, ledger.OpenSessions})
		})
	}
	simulate(t, Config{FPS: 1}, func(t *testing.T, r rig) {
		assert.Len(t, r.watch("", 200*second).pictures(t, H264), 200, "a healthy camera needs none over TCP")
	})
}

func TestConnLimit(t *testing.T) {
	simulate(t, Config{}, func(t *testing.T, r rig) {
		const query = "fault=conn-limit&max=2&linger=5s"
		setup := func() int { return r.dial(query).do("SETUP", cameraURL(query), overTCP).status() }
		polite, rude := r.dial(query).play(), r.dial(query).play()
		assert.Equal(t, 453, setup())
		polite.must("TEARDOWN", polite.url)
		assert.Equal(t, 200, setup())
		rude.socket.Close()
		time.Sleep(4900 * ms)
		assert.Equal(t, 453, setup())
		time.Sleep(100 * ms)
		assert.Equal(t, 200, setup())
		assert.Empty(t, polite.after(0).between(0, time.Hour), "nothing follows TEARDOWN")

		ledger := r.ledger(query)
		ledger.Frames, ledger.FramesSent, ledger.FramesDecodable = nil, 0, 0
		assert.Equal(t, Ledger{Connections: 6, Sessions: 4, OpenSessions: 2, Teardowns: 1, Refusals: 2}, ledger)
	})
}

func TestEndless(t *testing.T) {
	for variant, firstBytes := range map[string]map[[2]byte]int{
		"frame":  {{0x5c, 0x81}: 1, {0x5c, 0x01}: 30*endlessPackets - 1},
		"slices": {{0x41, 0x55}: 30 * endlessPackets},
	} {
		onWire(t, "after=1s&for=1s&fault=endless:"+variant, func(t *testing.T, got capture, _ Ledger) {
			packets := got.between(second, 2*second).rtp(t, videoTrack)
			var starts [][2]byte
			for _, p := range packets {
				starts = append(starts, [2]byte(p.Payload))
			}
			assert.Equal(t, firstBytes, tally(starts))
			assert.Empty(t, where(packets, func(p rtpPacket) bool { return p.Marker || p.Timestamp != packets[0].Timestamp }))
			assert.True(t, got.between(2*second, time.Hour).pictures(t, H264)[0].key())
		})
	}
	simulate(t, Config{}, func(t *testing.T, r rig) {
		near, far := net.Pipe()
		defer near.Close()
		r.server.goroutines.Go(func() { r.server.serve(far) })
		(&client{socket: near}).post("DESCRIBE", cameraURL("fault=endless:reply"))
		text, err := io.ReadAll(io.LimitReader(near, 10<<20))
		require.NoError(t, err)
		assert.Len(t, text, 10<<20)
		assert.False(t, strings.Contains(string(text), "\r\n\r\n"))
	})
}

func TestHuge(t *testing.T) {
	onWire(t, "fault=huge&bytes=9e6", func(t *testing.T, got capture, ledger Ledger) {
		large := where(got.pictures(t, H264), func(p picture) bool { return totalSize(p.units) > 9e6 })
		require.Len(t, large, 1)
		assert.InDelta(t, 5*second, large[0].at, float64(34*ms))
		assert.Equal(t, 300, ledger.FramesSent)
	})
	simulate(t, Config{}, func(t *testing.T, r rig) {
		assert.InDelta(t, 1e6, len(r.dial("fault=huge:reply&bytes=1e6").play().sdp), 1000)
	})
}
