package simulator

import (
	"crypto/sha256"
	"slices"
	"sync"
	"time"
)

// Ledger is what one camera has done, for a test to judge a recorder by.
type Ledger struct {
	// Frames lists the latest Config.LedgerFrames frames, in the order sent. A frame enters once the
	// socket has taken it, which may be just after a client has read it.
	Frames []SentFrame
	// FramesSent and FramesDecodable count all frames, listed or not.
	FramesSent, FramesDecodable int

	Connections  int // that asked for this camera
	Sessions     int // ever set up
	OpenSessions int
	Teardowns    int
	KeepAlives   int // OPTIONS, GET_PARAMETER and SET_PARAMETER within a session
	Timeouts     int // sessions ended for want of a keep-alive
	Refusals     int // clients turned away by disconnect or conn-limit
	AuthFailures int // requests with wrong credentials
}

// SentFrame is one frame sent, whole or in part, to one session.
type SentFrame struct {
	Session        int // counted from 1
	Number         uint32
	Captured, Sent time.Time
	Key            bool
	// Whole says that none of its packets was dropped.
	Whole bool
	// Decodable says that it is whole, as are a key frame and all frames since in this session.
	Decodable bool
	Size      int               // bytes of NAL units
	Hash      [sha256.Size]byte // by Codec.HashPicture
}

type ledgerKeeper struct {
	limit int

	mu     sync.Mutex
	ledger Ledger // whose Frames is a ring
}

func (k *ledgerKeeper) update(change func(*Ledger)) {
	k.mu.Lock()
	defer k.mu.Unlock()
	change(&k.ledger)
}

func (k *ledgerKeeper) addFrame(f SentFrame) {
	k.update(func(l *Ledger) {
		if len(l.Frames) < k.limit {
			l.Frames = append(l.Frames, f)
		} else if k.limit > 0 {
			l.Frames[l.FramesSent%k.limit] = f
		}
		l.FramesSent++
		if f.Decodable {
			l.FramesDecodable++
		}
	})
}

func (k *ledgerKeeper) snapshot() Ledger {
	k.mu.Lock()
	defer k.mu.Unlock()
	l := k.ledger
	if len(l.Frames) > 0 {
		oldest := l.FramesSent % len(l.Frames)
		l.Frames = slices.Concat(l.Frames[oldest:], l.Frames[:oldest])
	}
	return l
}
