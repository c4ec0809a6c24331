package model

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"reel/deepstream/event"
)

// interpret reads a network's outputs, which have a row for each of its queries.
// DETR has one class more than it has labels, which stands for no object.
func interpret(logits, boxes Tensor, labels []string, frame event.Size, threshold float64) ([]event.Detection, error) {
	if len(logits.Shape) != 3 || logits.Shape[0] != 1 || !slices.Equal(boxes.Shape, []int64{1, logits.Shape[1], 4}) {
		return nil, fmt.Errorf("logits has the shape %v and pred_boxes %v: expected [1 queries classes] and [1 queries 4]", logits.Shape, boxes.Shape)
	}
	queries, classes := int(logits.Shape[1]), int(logits.Shape[2])
	if classes != len(labels) && classes != len(labels)+1 {
		return nil, fmt.Errorf("logits has %d classes: expected the %d that %s names, or one more for no object", classes, len(labels), configFile)
	}
	var found []event.Detection
	add := func(query, class int, score float64) {
		box := corners(boxes.Values[4*query:], frame)
		if score > threshold && !math.IsNaN(box.Left+box.Top+box.Right+box.Bottom) {
			found = append(found, event.Detection{Class: labels[class], Confidence: score, Box: box, Frame: frame})
		}
	}
	leastLogit := float32(math.Log(threshold / (1 - threshold)))
	for query := range queries {
		row := logits.Values[query*classes:][:classes]
		if classes > len(labels) {
			class, score := softmaxBest(row)
			add(query, class, score)
			continue
		}
		for class, logit := range row {
			if logit >= leastLogit {
				add(query, class, 1/(1+math.Exp(-float64(logit))))
			}
		}
	}
	slices.SortStableFunc(found, func(a, b event.Detection) int { return cmp.Compare(b.Confidence, a.Confidence) })
	return found[:min(len(found), queries)], nil
}

// softmaxBest is the likeliest class but for the last, and its probability among all.
func softmaxBest(logits []float32) (best int, score float64) {
	for class, logit := range logits[:len(logits)-1] {
		if logit > logits[best] {
			best = class
		}
	}
	var total float64
	for _, logit := range logits {
		total += math.Exp(float64(logit - logits[best]))
	}
	return best, 1 / total
}

// corners converts a centre and a size, in fractions of the frame.
func corners(box []float32, frame event.Size) event.Box {
	width, height := float64(frame.Width), float64(frame.Height)
	return event.Box{
		Left: float64(box[0]-box[2]/2) * width, Top: float64(box[1]-box[3]/2) * height,
		Right: float64(box[0]+box[2]/2) * width, Bottom: float64(box[1]+box[3]/2) * height,
	}
}
