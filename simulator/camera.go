package simulator

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// camera is what one query string stands for.
type camera struct {
	faults   faults
	source   source
	sound    *sound // nil without audio
	timeline timeline
	seed     uint64

	clients atomic.Int64
	ledger  ledgerKeeper

	mu        sync.Mutex
	sessions  int
	lingering []time.Time // when the slots of vanished clients come free
}

// newCamera times the camera's faults from firstContact.
func (s *Server) newCamera(query url.Values, firstContact time.Time) (*camera, error) {
	digest := sha256.Sum256([]byte(query.Encode()))
	c := &camera{seed: s.config.Seed ^ binary.BigEndian.Uint64(digest[:])}
	c.ledger.limit = s.config.LedgerFrames
	var err error
	if c.faults, err = parseFaults(query, firstContact); err != nil {
		return nil, err
	}
	if c.source, err = s.chooseSource(query, c); err != nil {
		return nil, err
	}
	if c.sound, err = chooseSound(query.Get("audio"), c.faults, s.clip); err != nil {
		return nil, err
	}
	phase := time.Duration(c.random(0).Int64N(int64(c.source.traits().period)))
	c.timeline = timeline{
		source: c.source, epoch: s.config.Epoch.Add(-phase),
		speed: c.faults.clockSpeed("video"), slowdown: c.faults[variableFPS],
	}
	return c, nil
}

func (s *Server) chooseSource(query url.Values, c *camera) (source, error) {
	if s.clip == nil {
		return newCard(query, s.config, c.faults, c.seed)
	}
	for _, id := range []string{longGOP, bFrames, spsChange} {
		if c.faults[id] != nil {
			return nil, fmt.Errorf("fault %s needs the test card: a clip is sent as it was encoded", id)
		}
	}
	return s.clip, nil
}

// random is the same sequence on every run for the same seed, query and purpose.
func (c *camera) random(purpose int) *rand.Rand {
	return rand.New(rand.NewPCG(c.seed, uint64(purpose)))
}

// takeSlot admits a session, unless the camera's limit is reached.
func (c *camera) takeSlot() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lingering = slices.DeleteFunc(c.lingering, func(free time.Time) bool { return !free.After(time.Now()) })
	if f := c.faults[connLimit]; f != nil && c.sessions+len(c.lingering) >= int(f.knob("max")) {
		return false
	}
	c.sessions++
	return true
}

func (c *camera) releaseSlot(tornDown bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.sessions--
	if f := c.faults[connLimit]; f != nil && !tornDown {
		c.lingering = append(c.lingering, time.Now().Add(f.duration("linger")))
	}
}
