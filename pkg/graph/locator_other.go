//go:build !amd64 || purego

package graph

func testShortOutlines([]pointTest) (all bool) { return false }

func (*locator) testWide(*Level, []Vec, Reach, []CellID, []NodeID, *verdicts) (did bool) {
	return false
}
