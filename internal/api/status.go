package api

import (
	"context"
	"math"
	"sort"

	"reel/internal/access"
	"reel/internal/cluster"
	"reel/internal/manifest"
	"reel/store"
	"reel/video"
)

const (
	secondsPerDay = 86400
	// A disk that lasts this many days is taken never to fill.
	horizonDays = 36500
)

// Status is the state of the appliance as a whole.
type Status struct {
	// Node names the node that answers, and Role is its own.
	Node     string       `json:"node"`
	Role     cluster.Role `json:"role"`
	Problems []string     `json:"problems"`
	// Nodes is for operators of the whole appliance.
	Nodes []cluster.Member `json:"nodes,omitempty"`
	// Disk is absent on Pravega, and for a viewer.
	Disk *Disk `json:"disk,omitempty"`
}

// Disk is the embedded store's volume.
type Disk struct {
	TotalBytes int64 `json:"totalBytes"`
	FreeBytes  int64 `json:"freeBytes"`
	FloorBytes int64 `json:"floorBytes"`
	// BytesPerDay is what the cameras write, before retention takes any away.
	BytesPerDay int64 `json:"bytesPerDay"`
	// DaysUntilFull is absent if retention will stop the growth first.
	DaysUntilFull *float64 `json:"daysUntilFull,omitempty"`
	Overwrite     bool     `json:"overwrite"`
}

// growth is how a recording will take up more disk.
type growth struct{ bytesPerDay, room float64 }

// status tells other scopes' tenants that something is wrong, but not the paths and names in it.
func (r request) status() error {
	node, roles := r.Fleet.Node(), r.caller.Roles()
	status := Status{Node: node.Name(), Role: node.Role(), Problems: append([]string{}, r.Problems()...)}
	if roles.In(access.Everywhere) >= access.Operator {
		status.Nodes = node.Members()
	} else if len(status.Problems) > 0 {
		status.Problems = []string{"the appliance has a problem with its store, disk or nodes: ask its admin"}
	}
	if volume, isVolume := r.Readers.Store().(store.Volume); isVolume && roles.Highest() >= access.Operator {
		if free, total, err := volume.Space(); err == nil { // otherwise it is among the problems
			disk := &Disk{TotalBytes: total, FreeBytes: free, FloorBytes: r.Disk.Floor(total), Overwrite: r.Overwrite}
			growths := r.growths(r.Request.Context())
			for _, g := range growths {
				disk.BytesPerDay += int64(g.bytesPerDay)
			}
			disk.DaysUntilFull, status.Disk = daysUntilFull(float64(free-disk.FloorBytes), growths), disk
		}
	}
	return r.reply(status)
}

func (s *Service) growths(ctx context.Context) (growths []growth) {
	for id, resource := range s.Registry.All() {
		if id.Kind != manifest.KindCamera {
			continue
		}
		policy, _ := resource.Retention() // it was checked when applied
		for _, recording := range s.Fleet.Status(id).Recordings {
			g := growth{float64(recording.BitsPerSecond) / 8 * secondsPerDay, math.Inf(1)}
			if policy.MaxAge > 0 {
				g.room = g.bytesPerDay * policy.MaxAge.Seconds() / secondsPerDay
			}
			if policy.MaxBytes > 0 {
				g.room = min(g.room, float64(policy.MaxBytes))
			}
			if !policy.None() {
				g.room = max(0, g.room-float64(s.storedBytes(ctx, recording.Stream)))
			}
			growths = append(growths, g)
		}
	}
	return growths
}

// storedBytes is zero for a recording that cannot be read, which errs on the side of a full disk.
func (s *Service) storedBytes(ctx context.Context, stream string) (size int64) {
	name, _ := store.ParseName(stream)
	_ = s.Readers.Use(ctx, name, func(reader *video.Reader) error {
		info, err := reader.Info(ctx)
		size = info.Tail - info.Head
		return err
	})
	return size
}

// daysUntilFull is to the hundredth of a day.
func daysUntilFull(free float64, growths []growth) *float64 {
	const steps = 100 * horizonDays
	step := sort.Search(steps, func(step int) bool {
		grown := 0.0
		for _, g := range growths {
			grown += min(g.room, g.bytesPerDay*float64(step)/100)
		}
		return grown >= free
	})
	if step == steps {
		return nil
	}
	return new(float64(step) / 100)
}
