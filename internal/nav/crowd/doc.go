// Package crowd walks bodies along paths, and keeps them on the ground and out of each other.
// docs/how-crowds-move.md explains it with pictures.
//
// It knows a level and polylines, and nothing of orders or searches: it says which bodies want a new
// path. Lengths are in the level's unit, and points are in mesh axes.
//
// A step (step.go) has a record of what each body shows to the others, and files the bodies by place
// (grid.go). Each body then decides from that record alone, so that the order of work, the number of
// cores and the slots change no bit of the result:
//
//  1. path.go gives the velocity that it would have alone, and narrows.go holds it back at a red light.
//  2. yield.go settles who gives way, and steer.go and skirt.go go round those ahead.
//  3. limit.go cuts the move down to one that can overlap nobody.
//  4. ground.go makes the move on the mesh, or flight.go through the air.
//  5. rest.go and gathering.go decide that it has arrived, and progress.go that it is getting nowhere.
package crowd
