// Command mediamtx measures Reel and MediaMTX in turns, and ends with a table of
// the targets. Select parts with, for example, -test.run 'Recording|Summary'.
package main

import (
	"fmt"
	"testing"

	"reel/internal/reeltest"
)

type part = testing.InternalTest

func main() {
	reeltest.Benchmark(
		part{Name: "Recording", F: recording}, part{Name: "Shapes", F: shapes}, part{Name: "Capacity", F: capacity},
		part{Name: "Kill", F: kill}, part{Name: "Resume", F: resume}, part{Name: "Export", F: export},
		part{Name: "Serving", F: serving}, part{Name: "Latency", F: latency}, part{Name: "Summary", F: summary},
	)
}

// pair has Reel's figure, and then MediaMTX's.
type pair [2]float64

// samples collects the rounds of a pair.
type samples [2][]float64

func (s *samples) add(peer int, value float64) { s[peer] = append(s[peer], value) }

func (s *samples) medians() pair { return pair{reeltest.Median(s[0]), reeltest.Median(s[1])} }

var scorecard []string

// less scores a cost, of which Reel should have so many times less. A target of zero is none.
func less(what string, figures pair, target float64) {
	score(what, figures, figures[1]/figures[0], "less", target)
}

// more scores a rate.
func more(what string, figures pair, target float64) {
	score(what, figures, figures[0]/figures[1], "more", target)
}

func score(what string, figures pair, ratio float64, direction string, target float64) {
	verdict := ""
	if target != 0 {
		verdict = fmt.Sprintf("%gx: %s", target, reeltest.Verdict(ratio >= target))
	}
	row := fmt.Sprintf("| %s | %s | %s | %.2fx %s | %s |", what, short(figures[0]), short(figures[1]), ratio, direction, verdict)
	scorecard = append(scorecard, row)
	fmt.Println(row)
}

func short(figure float64) string {
	if figure >= 20 {
		return fmt.Sprintf("%.0f", figure)
	}
	return fmt.Sprintf("%.2f", figure)
}

func summary(*testing.T) {
	fmt.Println("\n| | Reel | MediaMTX | Reel has | Target |\n|---|--:|--:|--:|---|")
	for _, row := range scorecard {
		fmt.Println(row)
	}
}
