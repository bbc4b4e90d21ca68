// Command c is libkehai, the C library. Build it with
//
//	go build -buildmode=c-shared -o libkehai.so ./sdk/c
//
// and use it through include/kehai.h. Without cgo this package is an empty program.
package main

func main() {}
