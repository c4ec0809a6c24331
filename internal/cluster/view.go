package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"reel/internal/manifest"
	"reel/store"
)

// Member is a node, as this one sees it.
type Member struct {
	Name    string    `json:"name"`
	State   State     `json:"state"`
	Leader  bool      `json:"leader"`
	Started time.Time `json:"started"`
	// Cameras and Pipelines count what it is to run.
	Cameras    int `json:"cameras"`
	MaxCameras int `json:"maxCameras,omitempty"`
	Pipelines  int `json:"pipelines"`
	// ClockOffset is how far its clock is ahead of this node's, if that is enough to tell.
	ClockOffset float64 `json:"clockOffsetSeconds,omitempty"`
	Problem     string  `json:"problem,omitempty"`
}

// Location is where a resource runs.
type Location struct {
	// Node is an identity for Fetch. It is empty if there is no node, and then Reason says why.
	Node, Name string
	Here       bool
	Reason     string
}

// Role is this node's.
func (n *Node) Role() (role Role) {
	n.locked(func() { role = n.role() })
	return role
}

// Leads is true on one node while the store answers, but for a moment on one that has just woken from a freeze.
func (n *Node) Leads() (leads bool) {
	n.locked(func() { leads = n.leading && n.inTouch() })
	return leads
}

// Name is this node's, as Members has it.
func (n *Node) Name() (name string) {
	n.locked(func() { name = n.nameOf(n.id) })
	return name
}

// nameOf tells nodes of one name apart.
func (n *Node) nameOf(id string) string {
	name, self := n.self.Name, n.peers.known[id]
	if id != n.id && self == nil {
		return "?"
	}
	if self != nil {
		name = self.Name
	}
	if self != nil && name == n.self.Name || n.peers.any(func(p *peer) bool { return p != self && p.Name == name && p.present() }) {
		return fmt.Sprintf("%s-%.4s", name, id)
	}
	return name
}

// Locate goes by the plan as it was last read.
func (n *Node) Locate(id manifest.ID) Location {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	switch a, assigned := n.plan.assignments[id]; {
	case n.standby:
		return Location{Reason: "another server on this store is running it"}
	case a.Node != "":
		return Location{Node: a.Node, Name: n.nameOf(a.Node), Here: a.Node == n.id}
	case assigned:
		return Location{Reason: fmt.Sprintf("its node was lost, and is given %s to stop it", quarantine)}
	case n.role() == Starting:
		return Location{Reason: "the server is starting"}
	case n.role() == Unconfirmed:
		return Location{Reason: "the store has yet to confirm that no other server runs it"}
	case id.Kind == manifest.KindCamera && n.isCapped():
		return Location{Reason: "no node has room for it yet: see --max-cameras"}
	}
	return Location{Reason: "no node has been given it yet"}
}

func (n *Node) isCapped() bool {
	return n.self.MaxCameras > 0 && !n.peers.any(func(p *peer) bool { return p.state() == Up && p.MaxCameras == 0 })
}

// Members lists the nodes by name.
func (n *Node) Members() []Member {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	counts := map[string]map[manifest.Kind]int{}
	for id, a := range n.plan.assignments {
		if counts[a.Node] == nil {
			counts[a.Node] = map[manifest.Kind]int{}
		}
		if runs(n.all[id]) && !n.standby {
			counts[a.Node][id.Kind]++
		}
	}
	describe := func(id string, b beat) Member {
		return Member{
			Name: n.nameOf(id), State: b.State, Started: b.Started, MaxCameras: b.MaxCameras,
			Cameras: counts[id][manifest.KindCamera], Pipelines: counts[id][manifest.KindPipeline],
		}
	}
	members := []Member{describe(n.id, n.self)}
	members[0].Leader = n.leading
	for id, p := range n.peers.known {
		if p.state() != left {
			m := describe(id, p.beat)
			m.State, m.Leader, m.ClockOffset, m.Problem = p.state(), p.Leads && p.present(), p.clockOffset().Seconds(), n.problemOf(p)
			members = append(members, m)
		}
	}
	slices.SortFunc(members, func(a, b Member) int { return cmp.Compare(a.Name, b.Name) })
	return members
}

func (n *Node) problemOf(p *peer) string {
	switch offset := p.clockOffset(); {
	case p.state() == Down:
		return "is down, or cut off from the store"
	case p.Key != n.self.Key:
		return fmt.Sprintf("has another key than node %s, so one of them gets no work: give all nodes the same --key-file", n.nameOf(n.id))
	case offset > 0:
		return fmt.Sprintf("has a clock %s ahead of node %s's, so one of them misdates video", offset, n.nameOf(n.id))
	case offset < 0:
		return fmt.Sprintf("has a clock %s behind node %s's, so one of them misdates video", -offset, n.nameOf(n.id))
	}
	return ""
}

// Problems lists what is wrong with the nodes.
func (n *Node) Problems() (problems []string) {
	for _, m := range n.Members() {
		if m.Problem != "" {
			problems = append(problems, "node "+m.Name+" "+m.Problem)
		}
	}
	n.mutex.Lock()
	defer n.mutex.Unlock()
	// A store that is away is told of elsewhere.
	if n.failure != nil && !errors.Is(n.failure, store.ErrUnavailable) && !errors.Is(n.failure, context.DeadlineExceeded) {
		problems = append(problems, fmt.Sprintf("node %s cannot use the tables that place the work: %v", n.nameOf(n.id), n.failure))
	}
	if n.leaderless > leaderlessLimit && !n.standby {
		problems = append(problems, fmt.Sprintf("no node leads, so no work is placed or moved: none can write stream %s", n.lockName()))
	}
	return problems
}
