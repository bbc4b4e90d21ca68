package release

import (
	"encoding/pem"
	"os"
	"path"
	"path/filepath"

	"golang.org/x/crypto/x509roots/fallback/bundle"
)

const rootsNotice = `Mozilla's root certificates, from NSS by way of golang.org/x/crypto/x509roots.
They are under the Mozilla Public License 2.0: https://mozilla.org/MPL/2.0/

`

// writeImage writes what deployments/Dockerfile copies for one architecture.
func (b *builder) writeImage(arch string, binaries, licenses []file) {
	dir := filepath.Join(b.Out, "image")
	b.check(os.RemoveAll(filepath.Join(dir, arch)))
	b.check(os.MkdirAll(filepath.Join(dir, "data"), 0o755))
	for folder, files := range map[string][]file{
		"usr/bin":                  binaries,
		"usr/share/licenses/kehai": licenses,
		"etc/ssl/certs":            {{"ca-certificates.crt", 0o644, rootCertificates()}},
	} {
		for _, f := range files {
			f.path = path.Join(arch, folder, f.path)
			b.write(dir, f)
		}
	}
}

// rootCertificates returns the public authorities as PEM. The building machine's
// own list is not used, since it may hold private ones. A root that is trusted
// only in part is left out, since PEM can't say so.
func rootCertificates() []byte {
	roots := []byte(rootsNotice)
	for root := range bundle.Roots() {
		if root.Constraint == nil {
			roots = append(roots, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	return roots
}
