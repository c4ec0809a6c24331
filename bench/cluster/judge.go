package main

import (
	"context"
	"fmt"

	"reel/internal/reeltest"
	"reel/store"
)

func (b *bench) stream(camera int) store.Name {
	return store.Name{Scope: b.scope, Stream: fmt.Sprint("c", camera)}
}

func (b *bench) cameraURL(camera int) string {
	return fmt.Sprintf("%s?camera=%d", b.simulated.URL(), camera)
}

// verdict counts frames. Those that a camera took while no node was connected are lost too.
type verdict struct{ lost, repeated int }

// judge covers what has been stored since it was last called. It fails on a frame that the camera never sent.
func (b *bench) judge() (worst verdict, err error) {
	for camera := range *cameras {
		stored, err := reeltest.StoredNumbers(context.Background(), b.store, b.stream(camera))
		if err != nil {
			return worst, err
		}
		ledger, err := b.simulated.Ledger(b.cameraURL(camera))
		if err != nil {
			return worst, err
		}
		sent, latestSent := map[uint32]bool{}, uint32(0)
		for _, frame := range ledger.Frames {
			sent[frame.Number], latestSent = true, max(latestSent, frame.Number)
		}
		var own verdict
		for i := max(b.judged[camera], 1); i < len(stored); i++ {
			// The ledger may be a moment behind the store.
			if !sent[stored[i]] && stored[i] < latestSent {
				return worst, fmt.Errorf("%s holds frame %d, which its camera never sent", b.stream(camera), stored[i])
			}
			step := int(stored[i]) - int(stored[i-1])
			own.lost, own.repeated = own.lost+max(step-1, 0), own.repeated+max(1-step, 0)
		}
		b.judged[camera], worst = len(stored), verdict{max(worst.lost, own.lost), max(worst.repeated, own.repeated)}
	}
	return worst, nil
}
