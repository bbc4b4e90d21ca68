// Package sdkgen writes the SDKs' message types from those of pkg/msg. Its test fails when a
// generated file is stale, and rewrites them all with
//
//	go test ./internal/tools/sdkgen -update
package sdkgen

import (
	"bytes"
	"fmt"
	"path/filepath"
)

// Notice is the first comment of every generated file.
const Notice = "Code generated from pkg/msg by go test ./internal/tools/sdkgen -update. DO NOT EDIT."

// backends has one function for each language, each in a file of its own.
var backends = []func(*Model) []*File{
	typeScript,
}

// A File is one that a backend writes.
type File struct {
	// Path is from the top of the repository, with slashes.
	Path string
	bytes.Buffer
}

// Line adds a line, formatted as by fmt.Printf.
func (f *File) Line(format string, args ...any) {
	fmt.Fprintf(f, format, args...)
	f.WriteByte('\n')
}

// Generate returns every generated file of the repository at root.
func Generate(root string) ([]*File, error) {
	model, err := Load(filepath.Join(root, "pkg", "msg"))
	if err != nil {
		return nil, err
	}
	files, err := nativeFiles(root)
	if err != nil {
		return nil, err
	}
	for _, backend := range backends {
		files = append(files, backend(model)...)
	}
	return files, nil
}
