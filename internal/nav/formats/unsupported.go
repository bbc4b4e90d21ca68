package formats

import (
	"bytes"
	"fmt"
	"strings"
)

const (
	formatsRead = "Kehai reads Detour and Unreal tile sets, .mmtile folders, OBJ, glTF, Godot text scenes and Polyanya meshes"

	tileCache   = "a Detour tile cache, which holds height layers and no polygons; build its tiles and save the dtNavMesh as a tile set (RecastDemo: Tile Mesh, Save)"
	godotBinary = "a binary Godot resource; in the editor, save the NavigationMesh as .tres, or make it unique and save the scene as .tscn"
	unityAsset  = "a Unity asset; write NavMesh.CalculateTriangulation() out as OBJ"
	convert     = "; convert it to OBJ or glTF, for example in Blender"
	unpack      = " archive; unpack it first (only gzip is read directly)"
)

// A signature is how a format that we know but do not read begins.
type signature struct{ start, what string }

var binarySignatures = []signature{
	{"TEST", tileCache},
	{"TSET", tileCache},
	{"RSRC", godotBinary},
	{"RSCC", godotBinary},
	{"UnityFS", unityAsset},
	{"\xc1\x83\x2a\x9e", "an Unreal package; export its RecastNavMesh as a Detour tile set with a plug-in, or as OBJ"},
	{"\xce\xfa\xed\xfe", "a Source engine .nav file; write its areas out as OBJ faces"},
	{"Kaydara FBX", "an FBX file" + convert},
	{"ply", "a PLY file" + convert},
	{"BLENDER", "a Blender project; export the mesh as OBJ or glTF"},
	{"PK\x03\x04", "a zip" + unpack},
	{"7z\xbc\xaf", "a 7-Zip" + unpack},
	{"Rar!", "a RAR" + unpack},
	{"\xfd7zXZ", "an xz" + unpack},
	{"BZh", "a bzip2" + unpack},
	{"\x28\xb5\x2f\xfd", "a zstd" + unpack},
	{"\x1f\x8b", "gzipped twice; decompress it once"},
}

var textSignatures = []signature{
	{"version https://git-lfs", "a Git LFS pointer and not the file itself; run git lfs pull"},
	{"%YAML", unityAsset},
	{"type octile", "a Moving AI grid and not a navmesh; convert it to a Polyanya .mesh"},
	{"; FBX", "an FBX file" + convert},
	{"ply", "a PLY file" + convert},
	{"solid ", "an STL file" + convert},
	{"#usda", "a USD file" + convert},
	{"<", "XML or a web page; " + formatsRead},
}

// refuseBinary says what a binary file that no reader takes is, and what to do instead.
func refuseBinary(data []byte) error {
	const tarMagicAt = 257
	for _, s := range binarySignatures {
		if bytes.HasPrefix(data, []byte(s.start)) {
			return fmt.Errorf("%w: this is %s", ErrUnsupported, s.what)
		}
	}
	if len(data) > tarMagicAt && bytes.HasPrefix(data[tarMagicAt:], []byte("ustar")) {
		return fmt.Errorf("%w: this is a tar%s", ErrUnsupported, unpack)
	}
	return fmt.Errorf("%w: binary data that begins % x; %s", ErrUnsupported, data[:min(len(data), 8)], formatsRead)
}

// refuseText does the same from a text file's first line. It returns nil if that could be OBJ.
func refuseText(firstLine string) error {
	for _, s := range textSignatures {
		if strings.HasPrefix(firstLine, s.start) {
			return fmt.Errorf("%w: this is %s", ErrUnsupported, s.what)
		}
	}
	return nil
}
