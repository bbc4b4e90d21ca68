package importer

import (
	"testing"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
)

func TestAreasWhoseNamesAreNotUTF8AreNotMerged(t *testing.T) {
	obj := func(a, b string) string {
		return write(t, "a.obj", "usemtl "+a+"\n"+floor(0, 4, 0, 4, 0)+"usemtl "+b+"\n"+floor(4, 8, 0, 4, 0))
	}
	testenv.Equal(t, mustImport(t, obj("вода", "снег"), Options{}).Areas(), []string{"вода", "снег"})
	_, err := Import(obj("\xe2\xee\xe4\xe0", "\xf1\xed\xe5\xe3"), Options{}) // the same in Windows-1251
	testenv.ErrorHas(t, err, "save the file as UTF-8")
}
