// Package cases holds small scenes whose right answers are known. Each is asked through pkg/engine
// at default settings, in several frames: either axis up, in centimetres, turned, and far from the origin.
package cases
