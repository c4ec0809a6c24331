package cluster

import (
	"maps"
	"slices"
	"time"

	"reel/internal/manifest"
)

// Role is how a node stands in the appliance.
type Role string

const (
	// Starting has yet to hear from the store.
	Starting Role = "starting"
	// Active runs its share.
	Active Role = "active"
	// Standby runs nothing, as the lead is held by a server that shares no work.
	Standby Role = "standby"
	// Unconfirmed is out of touch. It runs cameras, whose streams admit only one writer anyway, but no pipelines.
	Unconfirmed Role = "unconfirmed"
)

// Duty is what a node is to do about one resource.
type Duty int

const (
	// None is for what is not this node's.
	None Duty = iota
	// Run is for what is.
	Run
	// Prepare is for a camera that is coming: connect and buffer, but store nothing.
	Prepare
	// Yield is for what is going: stop it in good order.
	Yield
	// Doubt is for a pipeline that may have been given to another node: stop it now.
	Doubt
)

// Orders say what a node does.
type Orders struct {
	Role   Role
	Duties map[manifest.ID]Duty
}

// issue passes the orders on if they have changed.
func (n *Node) issue() {
	n.issuing.Lock()
	defer n.issuing.Unlock()
	orders := n.orders()
	if orders.Role != n.issued.Role {
		n.config.Place.Logger.Info("this server is "+string(orders.Role), "role", orders.Role, "node", n.config.Name)
	} else if maps.Equal(orders.Duties, n.issued.Duties) {
		return
	}
	n.issued = orders
	n.work.Follow(orders)
}

// inTouch reports that nothing of this node's can have been given to another without its knowing.
func (n *Node) inTouch() bool {
	return !n.readAt.IsZero() && (n.leading && n.kernelLocks || time.Since(n.readAt) < doubtLimit)
}

func (n *Node) role() Role {
	switch {
	case n.standby:
		return Standby
	case !n.placed && !n.failed && time.Since(n.self.Started) < firstAnswer:
		return Starting
	case !n.placed || !n.inTouch():
		return Unconfirmed
	}
	return Active
}

func (n *Node) orders() Orders {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	orders := Orders{Role: n.role(), Duties: map[manifest.ID]Duty{}}
	if orders.Role == Standby {
		return orders
	}
	for id, a := range n.plan.assignments {
		if duty := n.dutyOf(a); duty != None {
			orders.Duties[id] = duty
		}
	}
	unplaced := !n.placed && orders.Role == Unconfirmed
	// The only server on a folder records whether or not it can write a plan, and whatever a former run left in it.
	sole := n.kernelLocks && (n.leading || unplaced) && n.self.MaxCameras == 0 && !n.peers.any((*peer).alive)
	for id := range n.all {
		if id.Kind == manifest.KindCamera && orders.Duties[id] == None && (sole || unplaced && !n.elsewhere[id] || n.standsIn(id)) {
			orders.Duties[id] = Run
		}
	}
	return orders
}

// standsIn keeps a camera running here until the node that it belongs to shows a sign of life.
func (n *Node) standsIn(id manifest.ID) bool {
	owner := n.peers.known[n.plan.assignments[id].Node]
	return owner != nil && !owner.alive() && n.issued.Duties[id] == Run
}

func (n *Node) dutyOf(a assignment) Duty {
	isCamera := a.Kind == manifest.KindCamera
	switch {
	case a.Heir == n.id && isCamera:
		return Prepare
	case a.Node != n.id:
		return None
	case a.Heir != "" && (!isCamera || n.peers.isReady(a.Heir, a.Move)):
		return Yield
	case !isCamera && !n.inTouch():
		return Doubt
	}
	return Run
}

// acknowledge notes for the next beat how far this node has come with each move.
func (n *Node) acknowledge() {
	n.issuing.Lock()
	defer n.issuing.Unlock()
	var ready, released []int64
	for id, duty := range n.issued.Duties {
		// Being ready is never taken back, as the owner may have acted on it.
		switch move := n.plan.assignments[id].Move; {
		case duty == Prepare && (slices.Contains(n.self.Ready, move) || n.work.Ready(id)):
			ready = append(ready, move)
		case duty == Yield && n.work.Idle(id):
			released = append(released, move)
		}
	}
	slices.Sort(ready)
	slices.Sort(released)
	n.locked(func() { n.self.Ready, n.self.Released = ready, released })
}
