package rtpread

// A missing packet is waited for while at most this many later ones arrive, and for this many ticks.
const (
	reorderDepth = 64
	reorderTicks = 3
)

// Reorderer puts the packets of a UDP track back in sequence.
type Reorderer struct {
	// Deliver receives the packets, and must not keep them.
	Deliver func(*Packet)

	started bool
	ssrc    uint32
	next    uint16
	slots   [reorderDepth]slot
	held    int
	waited  int
}

type slot struct {
	full   bool
	packet Packet
}

// Add takes a packet, and does not keep it.
func (r *Reorderer) Add(packet *Packet) {
	ahead := int(int16(packet.Sequence - r.next))
	if !r.started || packet.SSRC != r.ssrc || ahead < -16*reorderDepth || ahead > 16*reorderDepth {
		r.flush()
		r.started, r.ssrc, r.next, ahead = true, packet.SSRC, packet.Sequence, 0
	}
	for ; ahead >= reorderDepth; ahead = int(int16(packet.Sequence - r.next)) {
		r.advance()
	}
	switch s := &r.slots[packet.Sequence%reorderDepth]; {
	case ahead == 0:
		r.Deliver(packet)
		r.advance()
	case ahead > 0 && !s.full:
		payload := s.packet.Payload[:0]
		payload = append(payload, packet.Payload...)
		s.full, s.packet, s.packet.Payload = true, *packet, payload
		r.held++
	}
}

// Tick gives up on packets that have been missing for too long.
func (r *Reorderer) Tick() {
	if r.held == 0 {
		return
	}
	if r.waited++; r.waited > reorderTicks {
		r.flush()
	}
}

func (r *Reorderer) flush() {
	for r.held > 0 {
		r.advance()
	}
}

// advance moves past the next packet, and delivers those that were waiting for it.
func (r *Reorderer) advance() {
	r.waited = 0
	for r.next++; r.slots[r.next%reorderDepth].full; r.next++ {
		s := &r.slots[r.next%reorderDepth]
		s.full = false
		r.held--
		r.Deliver(&s.packet)
	}
}
