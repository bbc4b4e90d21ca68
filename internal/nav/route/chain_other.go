//go:build !amd64 || purego

package route

func chooseChain(stations []station) { chooseChainSlowly(stations) }
