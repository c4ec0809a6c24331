// Package e2e tests recording from end to end: the reel binary, real servers and real signals.
package e2e
