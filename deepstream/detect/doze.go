package detect

import "reel/deepstream/decode"

// While nothing happens, only key samples are decoded. Those in between are held
// until the next key shows the scene unchanged, or until their size betrays a change.
// That needs small samples: an object's few bytes vanish among those of noise.
const (
	// Sizes are in thousandths of the key sample's.
	mostQuiet, leastTelling = 20, 2
	mostHeldBytes           = 16 << 20
)

// group measures a key sample and those that follow it.
type group struct {
	key, largest, total, count int
	// eventful says that an object moved, came or went meanwhile.
	eventful bool
}

func (g *group) add(sample decode.Sample) {
	if sample.Key {
		*g = group{key: sample.Size}
		return
	}
	g.largest, g.total, g.count = max(g.largest, sample.Size), g.total+sample.Size, g.count+1
}

func (g *group) quiet() bool {
	return !g.eventful && g.count > 0 && 1000*g.total <= mostQuiet*g.key*g.count
}

// doze holds the samples since the last key, and knows those of a quiet group to compare them with.
type doze struct {
	usual, now group
	held       []decode.Sample
	heldBytes  int
}

// hold reports false if the samples must be decoded after all.
func (d *doze) hold(sample decode.Sample) bool {
	if sample.Key {
		clear(d.held)
		d.held, d.heldBytes = d.held[:0], 0
	}
	d.held, d.heldBytes = append(d.held, sample), d.heldBytes+len(sample.Data)
	d.now.add(sample)
	slack := leastTelling * d.usual.key / 1000
	// One large sample is a sudden change. Many that are a little large are a small object, which
	// the usual largest would hide: that is often the first, as it refines the key.
	allowedTotal := max(d.usual.total, d.usual.total*d.now.count/d.usual.count)
	return d.now.largest <= d.usual.largest*5/4+slack && d.now.total <= allowedTotal*5/4+2*slack && d.heldBytes < mostHeldBytes
}
