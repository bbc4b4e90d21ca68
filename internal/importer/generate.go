package importer

import (
	"errors"

	"github.com/kehai-mesh/kehai/pkg/graph"
)

func (o *Options) generate(*graph.Level) (*graph.Level, error) {
	return nil, errors.New("this build cannot generate links")
}
