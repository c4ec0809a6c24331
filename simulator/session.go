package simulator

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/bluenviron/gortsplib/v4/pkg/base"
	"github.com/bluenviron/gortsplib/v4/pkg/headers"
)

// session lasts from the first SETUP until TEARDOWN or the end of its connection.
type session struct {
	id      string
	ordinal int
	random  *rand.Rand
	tracks  [trackCount]*track
	udp     *udpTransport // nil for TCP
	stream  *stream       // nil until PLAY
}

func (c *connection) setup(request *base.Request) error {
	id := videoTrack
	if match := trackControl.FindStringSubmatch(request.URL.String()); match != nil {
		id = int(match[1][0] - '0')
	}
	quirks := c.fault(rtspQuirks)
	needsToken := quirks.is("query") && (id != videoTrack || !quirks.is("no-control"))
	if !c.camera.hasTrack(id) || needsToken && !strings.Contains(request.URL.String(), controlToken) {
		return c.send(request, failure(base.StatusNotFound, "No such track"))
	}
	if c.session != nil && (c.session.stream != nil || c.session.tracks[id] != nil) {
		return c.send(request, failure(base.StatusMethodNotValidInThisState, "The track is set up, or the session is playing"))
	}
	offer, ok := c.chooseTransport(request)
	if !ok {
		return c.send(request, failure(base.StatusUnsupportedTransport, "Unsupported Transport"))
	}
	if c.session == nil && !c.startSession(offer.Protocol) {
		if c.fault(connLimit).is("reset") {
			return c.turnAway(true)
		}
		c.camera.ledger.update(func(l *Ledger) { l.Refusals++ })
		return c.send(request, failure(base.StatusNotEnoughBandwidth, "Not Enough Bandwidth"))
	}
	c.stayAlive()
	return c.send(request, c.addTrack(id, request.URL, offer))
}

// chooseTransport takes the first offer that is unicast and fits the connection and the session.
func (c *connection) chooseTransport(request *base.Request) (headers.Transport, bool) {
	for text := range strings.SplitSeq(headerValue(request, "Transport"), ",") {
		var offer headers.Transport
		if offer.Unmarshal(base.HeaderValue{strings.TrimSpace(text)}) != nil {
			continue
		}
		udp := offer.Protocol == headers.TransportProtocolUDP
		switch {
		case offer.Secure, offer.Delivery != nil && *offer.Delivery == headers.TransportDeliveryMulticast:
		case udp && (c.server.tls != nil || offer.ClientPorts == nil || !pairWithin(offer.ClientPorts, 1, 65535)):
		case offer.InterleavedIDs != nil && !pairWithin(offer.InterleavedIDs, 0, 255):
		case c.session != nil && udp != (c.session.udp != nil):
		default:
			return offer, true
		}
	}
	return headers.Transport{}, false
}

func pairWithin(pair *[2]int, least, most int) bool {
	return min(pair[0], pair[1]) >= least && max(pair[0], pair[1]) <= most
}

func (c *connection) startSession(protocol headers.TransportProtocol) bool {
	if !c.camera.takeSlot() {
		return false
	}
	s := &session{}
	c.camera.ledger.update(func(l *Ledger) {
		l.Sessions++
		l.OpenSessions++
		s.ordinal = l.Sessions
	})
	s.random = c.camera.random(s.ordinal)
	s.id = fmt.Sprintf("%016X", s.random.Uint64())
	if protocol == headers.TransportProtocolUDP {
		s.udp = &udpTransport{}
	}
	c.session = s
	return true
}

func (c *connection) addTrack(id int, u *base.URL, offer headers.Transport) *reply {
	s := c.session
	t := &track{url: u.CloneWithoutCredentials().String(), channels: [2]int{2 * id, 2*id + 1}, ssrc: s.random.Uint32()}
	t.rebase(s.random)
	var fields []string
	if s.udp != nil {
		port, err := s.udp.open(t.channels, c.tcp, *offer.ClientPorts)
		if err != nil {
			return failure(base.StatusInternalServerError, err.Error())
		}
		fields = []string{
			"RTP/AVP", "unicast", fmt.Sprintf("client_port=%d-%d", offer.ClientPorts[0], offer.ClientPorts[1]),
			fmt.Sprintf("server_port=%d-%d", port, port+1),
		}
	} else {
		if offer.InterleavedIDs != nil {
			t.channels = *offer.InterleavedIDs
		}
		fields = []string{"RTP/AVP/TCP", "unicast", fmt.Sprintf("interleaved=%d-%d", t.channels[0], t.channels[1])}
	}
	s.tracks[id] = t
	answer := success()
	answer.add("Transport", c.joinFields(append(fields, fmt.Sprintf("ssrc=%08X", t.ssrc))...))
	return answer
}

func (c *connection) play(request *base.Request) error {
	s := c.session
	answer := success()
	answer.add("Range", "npt=0.000-")
	if s.stream != nil {
		c.stayAlive()
		return c.send(request, answer)
	}
	playing := newStream(c, time.Now())
	var positions []string
	for _, t := range playing.tracks {
		rtpTime := t.timestamp(playing.origin, playing.origin)
		positions = append(positions, c.joinFields("url="+t.url, fmt.Sprint("seq=", t.sequence), fmt.Sprint("rtptime=", rtpTime)))
	}
	if len(positions) > 0 {
		answer.add("RTP-Info", strings.Join(positions, ","))
	}
	if err := c.send(request, answer); err != nil {
		return err
	}
	s.stream = playing
	c.stayAlive()
	go playing.run()
	return nil
}

func (c *connection) endSession(tornDown bool) {
	s := c.session
	if s == nil {
		return
	}
	c.session = nil
	if s.stream != nil {
		s.stream.stop()
	}
	if s.udp != nil {
		s.udp.close()
	}
	c.camera.releaseSlot(tornDown)
	c.camera.ledger.update(func(l *Ledger) {
		l.OpenSessions--
		if tornDown {
			l.Teardowns++
		}
	})
}
