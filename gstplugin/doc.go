// Package gstplugin holds the tests that run the GStreamer plugin in real
// pipelines. The plugin itself is in ./plugin, and its logic in the other
// folders. docs/gstreamer.md is its manual.
package gstplugin
