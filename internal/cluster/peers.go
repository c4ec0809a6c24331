package cluster

import (
	"encoding/json"
	"log/slog"
	"slices"
	"time"

	"reel/internal/manifest"
	"reel/store"
)

// State is a node's condition in one word.
type State string

// A node says these of itself, but for Down.
const (
	Up      State = "up"
	Leaving State = "leaving"
	Down    State = "down"
	// left has stopped all its work.
	left State = "left"
)

const (
	silenceLimit = 3 * time.Second
	// After trouble with the store, the others get this much longer to find their way back.
	recoveryGrace = 7 * time.Second
	// A node is given running work only once it has lasted for a while, lest it be crashing in a loop.
	shortestProbation, longestProbation = 2 * time.Second, 10 * time.Minute
	// A node that has been up for this long starts again with the shortest.
	pardon = time.Hour
	// Clocks count as apart when so many beats in a row differ by so much.
	skewLimit, skewedBeats = 2 * time.Second, 4
)

// beat is a node's entry.
type beat struct {
	Name string `json:"name"`
	// Run tells processes apart, as one that follows a crash keeps the node's identity.
	Run     string    `json:"run"`
	Started time.Time `json:"started"`
	// Time only serves to warn of a wrong clock.
	Time time.Time `json:"time"`
	// Key is a fingerprint of the vault's key, and Resources counts those that it opens.
	Key        string `json:"key"`
	Resources  int    `json:"resources"`
	MaxCameras int    `json:"maxCameras,omitempty"`
	State      State  `json:"state"`
	Leads      bool   `json:"leads,omitempty"`
	// Ready and Released are sorted moves: those that it can take, and those that it has let go.
	Ready    []int64 `json:"ready,omitempty"`
	Released []int64 `json:"released,omitempty"`
	// Follows are the resources whose logs it wants.
	Follows []manifest.ID `json:"follows,omitempty"`

	version store.Version
}

func (b beat) String() string {
	encoded, _ := json.Marshal(b) // cannot fail
	return string(encoded)
}

// peer is another node, as this one has seen it.
type peer struct {
	beat
	// silence adds up the looks that found no new beat. An outage of the store adds nothing.
	silence time.Duration
	// aliveSince is zero until it shows a sign of life, and again once it is down.
	aliveSince time.Time
	// falls counts the times that it has been down of late.
	falls  int
	skew   time.Duration
	skewed int
}

// probation grows with each fall, as a node that its share overloads would lose video at every return of it.
func (p *peer) probation() time.Duration {
	probation := shortestProbation
	for range p.falls - 1 {
		probation = min(4*probation, longestProbation)
	}
	return probation
}

func (p *peer) state() State {
	if p.State != left && p.silence >= silenceLimit {
		return Down
	}
	return p.State
}

func (p *peer) present() bool { return p.state() != Down && p.state() != left }

func (p *peer) alive() bool { return p.present() && !p.aliveSince.IsZero() }

func (p *peer) clockOffset() time.Duration {
	if p.skewed < skewedBeats || !p.alive() {
		return 0
	}
	return p.skew.Round(time.Second)
}

type peers struct {
	logger   *slog.Logger
	known    map[string]*peer
	lookedAt time.Time
	// grace is how much silence is yet to be overlooked.
	grace time.Duration
}

// observe takes a listing that was made between two moments, and returns how much time it stands for.
func (ps *peers) observe(beats map[string]beat, began, ended time.Time) (step time.Duration) {
	first := ps.known == nil
	if first {
		ps.known = map[string]*peer{}
	} else {
		step = min(began.Sub(ps.lookedAt), beatInterval)
	}
	excused := min(step, ps.grace)
	ps.grace -= excused
	for id, p := range ps.known {
		b, listed := beats[id]
		if listed && b.version != p.version {
			continue
		}
		wasPresent := p.present()
		if p.silence += step - excused; !listed && !p.present() {
			delete(ps.known, id)
		} else if wasPresent && !p.present() {
			if ended.Sub(p.aliveSince) > pardon {
				p.falls = 0
			}
			p.aliveSince, p.falls = time.Time{}, p.falls+1
			ps.logger.Warn("node "+p.Name+" is down", "node", p.Name)
		}
	}
	for id, b := range beats {
		p := ps.known[id]
		if p == nil {
			p = &peer{}
			ps.known[id] = p
		} else if p.version == b.version {
			continue
		}
		if p.beat, p.silence = b, 0; first {
			continue // it may have been there for years
		}
		if p.aliveSince.IsZero() && p.present() {
			p.aliveSince = ended
			ps.logger.Info("node "+p.Name+" is up", "node", p.Name)
		}
		// The beat was written between the last look and the end of this one.
		if p.skew, p.skewed = max(b.Time.Sub(ended), min(b.Time.Sub(ps.lookedAt), 0)), p.skewed+1; p.skew.Abs() < skewLimit {
			p.skewed = 0
		}
	}
	ps.lookedAt = began
	return step
}

// excuse is for when the store has failed this node, and so perhaps the others.
func (ps *peers) excuse() { ps.grace = recoveryGrace }

func (ps *peers) any(test func(*peer) bool) bool {
	for _, p := range ps.known {
		if test(p) {
			return true
		}
	}
	return false
}

func (ps *peers) none() bool { return !ps.any((*peer).present) }

func (ps *peers) present(id string) bool { return ps.known[id] != nil && ps.known[id].present() }

func (ps *peers) isReady(id string, move int64) bool {
	return ps.known[id] != nil && holds(ps.known[id].Ready, move)
}

func holds(moves []int64, move int64) bool {
	_, found := slices.BinarySearch(moves, move)
	return found
}
