// Package detect is the detector: it reads recordings, decodes what may have
// changed, shows that to a model, tracks the objects, and writes their events.
// docs/detection.md is its manual. Most of it needs the build tag gstreamer.
package detect
