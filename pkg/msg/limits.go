package msg

// Limits on what a world accepts. A row or message past one is refused with
// CodeLimit or CodeInvalid.
const (
	MaxStrength   = 1000    // an agent's strength
	MaxCoordinate = 1e9     // the size of any coordinate, in the level's unit
	MaxUpdateRows = 1 << 16 // rows in one Update
	MaxQueries    = 4096    // queries in one Request
	MaxGates      = 1024    // gates in one world
	MaxNameBytes  = 64      // a world's, faction's, profile's, gate's or owner's name
)

// ValidName reports whether name is 1 to 64 letters, digits, '_' or '-'. Only
// such names go into subjects and keys.
func ValidName(name string) bool {
	for _, c := range []byte(name) {
		letter := c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z'
		if !letter && (c < '0' || c > '9') && c != '_' && c != '-' {
			return false
		}
	}
	return name != "" && len(name) <= MaxNameBytes
}
