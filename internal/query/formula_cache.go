package query

import (
	"weak"

	"github.com/kehai-mesh/kehai/internal/base/lru"
	"github.com/kehai-mesh/kehai/internal/formula"
	"github.com/kehai-mesh/kehai/internal/world/compose"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// The caches' sizes, and roughly what an entry costs besides its value.
const (
	formulaCacheBytes = 4 << 20
	maximaCacheBytes  = 256 << 10
	entryBytes        = 128
)

// A formulaCache holds one world's compiled formulas, and their maxima in recent ticks.
type formulaCache struct {
	compiled *lru.Cache[formulaKey, *compiled]
	maxima   *lru.Cache[maximaKey, []float64]
}

func newFormulaCache() formulaCache {
	return formulaCache{lru.New[formulaKey, *compiled](formulaCacheBytes), lru.New[maximaKey, []float64](maximaCacheBytes)}
}

type formulaKey struct {
	config string // its hash
	source string
}

type maximaKey struct {
	snapshot weak.Pointer[snapshot.Snapshot]
	formula  *compiled
	faction  int
}

// A compiled is a formula and what is known of it under one config.
type compiled struct {
	*formula.Program
	factionTerm *formula.Term // the first term that needs a faction, if any
	lowest      float64       // it never falls below this
	areas       bool          // it tests the area underfoot, itself or in a named map
	shared      bool          // it needs no more of an asker than a faction
	kinds       uint64        // one bit for each that it reads, through named maps too
}

// compile returns a formula, from the cache if it can.
func (c *formulaCache) compile(cfg *config.Config, source string) (*compiled, *msg.Error) {
	key := formulaKey{cfg.Hash, source}
	if f, ok := c.compiled.Get(key); ok {
		return f, nil
	}
	p, err := formula.Parse(source, cfg.Names())
	if err != nil {
		return nil, badFormula(err)
	}
	f := &compiled{Program: p, factionTerm: compose.NeedsFaction(cfg, p), lowest: compose.Lowest(cfg, p), shared: p.CheckShared() == nil, kinds: compose.Kinds(cfg, p)}
	f.areas = compose.ReadsArea(cfg, p)
	const bytesPerCharacter = 32 // of the steps and terms, at most
	c.compiled.Put(key, f, entryBytes+256+bytesPerCharacter*len(source))
	return f, nil
}

func badFormula(err error) *msg.Error {
	code := msg.CodeBadFormula
	if formula.OverLimit(err) {
		code = msg.CodeLimit
	}
	return msg.Errorf(code, "formula: %v", err)
}
