package cluster

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"reel/internal/manifest"
)

const (
	// quarantine exceeds doubtLimit by the time that a node takes to notice, and to kill a pipeline.
	quarantine = doubtLimit + 2*time.Second
	// A deleted resource keeps its node for this long, so that one of its name cannot start elsewhere while it is stopping.
	linger = 30 * time.Second
	// mostArrivals bounds the moves to one node that are under way for the sake of balance.
	mostArrivals = 64
)

// assignment says where a resource runs.
type assignment struct {
	manifest.ID
	// Node is empty for a pipeline in quarantine.
	Node string `json:"node,omitempty"`
	// Heir is the node that it is moving to. Move names the attempt, so that no late word on another counts.
	Heir string `json:"heir,omitempty"`
	Move int64  `json:"move,omitempty"`
}

// candidate is what the planner knows of a node.
type candidate struct {
	state State
	// takes admits work that needs a node, and proven also work that has one.
	takes, proven bool
	maxCameras    int
	released      []int64
}

type situation struct {
	all           manifest.Set
	confirmed     bool
	nodes         map[string]candidate
	holdPipelines bool
	now           time.Time
}

func (s situation) state(node string) State { return cmp.Or(s.nodes[node].state, Down) }

func runs(resource *manifest.Resource) bool { return resource != nil && resource.Runs() }

// planner moves as little as it can. It only remembers what is being waited out.
type planner struct {
	// revision is the plan that waits belongs to. What another leader has written starts them again.
	revision string
	waits    map[assignment]time.Time
}

func (p *planner) next(current plan, s situation) map[manifest.ID]assignment {
	waited := p.waits
	if p.revision != current.revision {
		waited = nil
	}
	p.revision, p.waits = current.revision, map[assignment]time.Time{}
	hasWaited := func(a assignment, limit time.Duration) bool {
		p.waits[a] = cmp.Or(waited[a], s.now)
		return s.now.Sub(p.waits[a]) >= limit
	}
	next := make(map[manifest.ID]assignment, len(current.assignments))
	for id, a := range current.assignments {
		var kept bool
		switch {
		case a.Node == "":
			kept = !hasWaited(a, quarantine)
		case s.all[id] == nil && s.confirmed && hasWaited(a, linger):
			kept = false
		default:
			a, kept = s.advance(a)
		}
		if kept {
			next[id] = a
		}
	}
	for id, resource := range s.all {
		if s.holdPipelines && id.Kind == manifest.KindPipeline && resource.Runs() {
			delete(p.waits, assignment{ID: id})
			next[id] = assignment{ID: id}
		}
	}
	for _, kind := range []manifest.Kind{manifest.KindCamera, manifest.KindPipeline} {
		spread(kind, next, s)
	}
	return next
}

// advance acts on what has become of an assignment's nodes. It returns false if it has none left.
func (s situation) advance(a assignment) (assignment, bool) {
	if heir := s.state(a.Heir); heir == Down || heir == left {
		a.Heir, a.Move = "", 0
	}
	switch owner := s.state(a.Node); {
	case a.Heir != "" && holds(s.nodes[a.Node].released, a.Move), owner == left, owner == Down && a.Kind == manifest.KindCamera:
		return assignment{ID: a.ID, Node: a.Heir}, a.Heir != ""
	case owner == Down:
		return assignment{ID: a.ID}, true
	}
	return a, true
}

// load is what one node has, or is being given, of one kind.
type load struct {
	candidate
	node string
	// What is stopped keeps its place, but weighs nothing.
	placed, running, arrivals int
	movable                   []manifest.ID
}

type loads []*load

// lightest is nil if no node is fit and has room.
func (all loads) lightest(kind manifest.Kind, fit func(*load) bool) (found *load) {
	for _, l := range all {
		hasRoom := kind != manifest.KindCamera || l.maxCameras == 0 || l.placed < l.maxCameras
		if hasRoom && fit(l) && (found == nil || l.running < found.running) {
			found = l
		}
	}
	return found
}

// spread finds nodes for what has none or whose node is leaving, and then evens the counts out.
func spread(kind manifest.Kind, assignments map[manifest.ID]assignment, s situation) {
	all, homeless := weigh(kind, assignments, s)
	give := func(id manifest.ID, to *load) {
		a, moves := assignments[id]
		if moves {
			a.Heir, a.Move, to.arrivals = to.node, rand.Int64(), to.arrivals+1
		} else {
			a = assignment{ID: id, Node: to.node}
		}
		assignments[id], to.placed, to.running = a, to.placed+1, to.running+1
	}
	for _, id := range homeless {
		if to := all.lightest(kind, func(l *load) bool { return l.takes }); to != nil {
			give(id, to)
		}
	}
	for {
		to := all.lightest(kind, func(l *load) bool { return l.proven })
		var from *load
		for _, l := range all {
			if l.takes && len(l.movable) > 0 && (from == nil || l.running > from.running) {
				from = l
			}
		}
		if to == nil || from == nil || from.running-to.running < 2 || to.arrivals >= mostArrivals {
			return
		}
		give(from.movable[0], to)
		from.movable, from.running = from.movable[1:], from.running-1
	}
}

func weigh(kind manifest.Kind, assignments map[manifest.ID]assignment, s situation) (all loads, homeless []manifest.ID) {
	byNode := map[string]*load{}
	for _, node := range slices.Sorted(maps.Keys(s.nodes)) {
		byNode[node] = &load{candidate: s.nodes[node], node: node}
		all = append(all, byNode[node])
	}
	for id, resource := range s.all {
		if id.Kind != kind {
			continue
		}
		a, assigned := assignments[id]
		l := byNode[cmp.Or(a.Heir, a.Node)]
		if resource.Runs() && (!assigned || l != nil && a.Heir == "" && l.state == Leaving) {
			homeless = append(homeless, id)
		}
		if l == nil {
			continue
		}
		if l.placed++; !resource.Runs() {
			continue
		}
		// Moving a pipeline restarts it, which one that runs once must be spared.
		if l.running++; a.Heir != "" {
			l.arrivals++
		} else if resource.Spec.RestartPolicy != manifest.OnFailure {
			l.movable = append(l.movable, id)
		}
	}
	slices.SortFunc(homeless, compareIDs)
	return all, homeless
}

func compareIDs(a, b manifest.ID) int {
	return cmp.Or(cmp.Compare(a.Scope, b.Scope), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind))
}
