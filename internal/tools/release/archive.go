package release

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io/fs"
	"path"
	"testing/fstest"
	"time"
)

// fileTime is every archived file's, so that an archive depends only on its content.
var fileTime = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)

// pack returns NAME.zip for Windows and otherwise NAME.tar.gz. Both unpack into the folder NAME.
func pack(name, system string, files []file) (file, error) {
	folder := fstest.MapFS{}
	for _, f := range files {
		folder[name+"/"+f.path] = &fstest.MapFile{Data: f.data, Mode: f.mode, ModTime: fileTime}
		for dir := path.Dir(name + "/" + f.path); dir != "."; dir = path.Dir(dir) {
			folder[dir] = &fstest.MapFile{Mode: fs.ModeDir | 0o755, ModTime: fileTime}
		}
	}
	var packed bytes.Buffer
	if system == "windows" {
		archive := zip.NewWriter(&packed)
		err := errors.Join(archive.AddFS(folder), archive.Close())
		return file{name + ".zip", 0o644, packed.Bytes()}, err
	}
	compressor := gzip.NewWriter(&packed)
	archive := tar.NewWriter(compressor)
	err := errors.Join(archive.AddFS(folder), archive.Close(), compressor.Close())
	return file{name + ".tar.gz", 0o644, packed.Bytes()}, err
}
