package release

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"time"
)

// fileTime is every archived file's, so that an archive depends only on its content.
var fileTime = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)

// packTar returns NAME.tar.gz, which unpacks into the folder NAME.
func packTar(name string, files []file) (file, error) {
	var packed bytes.Buffer
	compressor := gzip.NewWriter(&packed)
	archive := tar.NewWriter(compressor)
	for _, f := range files {
		header := &tar.Header{Name: name + "/" + f.path, Mode: int64(f.mode), Size: int64(len(f.data)), ModTime: fileTime}
		if err := archive.WriteHeader(header); err != nil {
			return file{}, err
		}
		if _, err := archive.Write(f.data); err != nil {
			return file{}, err
		}
	}
	err := errors.Join(archive.Close(), compressor.Close())
	return file{name + ".tar.gz", 0o644, packed.Bytes()}, err
}

// packZip returns NAME.zip, which unpacks into the folder NAME.
func packZip(name string, files []file) (file, error) {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for _, f := range files {
		header := &zip.FileHeader{Name: name + "/" + f.path, Method: zip.Deflate, Modified: fileTime}
		header.SetMode(f.mode)
		w, err := archive.CreateHeader(header)
		if err != nil {
			return file{}, err
		}
		if _, err := w.Write(f.data); err != nil {
			return file{}, err
		}
	}
	err := archive.Close()
	return file{name + ".zip", 0o644, packed.Bytes()}, err
}
