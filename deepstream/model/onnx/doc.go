// Package onnx runs a model's network with ONNX Runtime, which it loads at run
// time. It needs cgo, and is built with the tag gstreamer like the rest of the detector.
package onnx
